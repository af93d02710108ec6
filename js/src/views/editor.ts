/** The what-if panel: edit the case, browse the data, and ask what would change the verdict. */

import { button, fill, html, keepingFocus } from "../dom";
import type { Change, Editor, Field, Traits, Value } from "../protocol";
import { canEdit, label } from "../state";

/** The first step tells what an edit did. */
const FROM_THE_TOP = { step: 0, selected: null };

export function createEditor(read: () => Traits, change: Change) {
  const element = html("div", { class: "sparx-editor", role: "group" });

  function numberInput(value: number | null, key: string, set: (value: number | null) => void) {
    const input = html("input", {
      type: "number",
      step: "any",
      value: value ?? "",
      "data-key": key,
    });
    input.addEventListener("change", () => {
      if (!input.validity.badInput) set(input.value === "" ? null : input.valueAsNumber);
    });
    return input;
  }

  function control({ name, value, options }: Field): HTMLElement {
    const set = (to: Value) => change({ edits: { ...read().edits, [name]: to }, ...FROM_THE_TOP });
    if (!options)
      return numberInput(typeof value === "number" ? value : null, `field ${name}`, set);
    const choices = options.map((option) => html("option", { selected: option === value }, option));
    const select = html("select", { "data-key": `field ${name}` }, ...choices);
    select.addEventListener("change", () => set(options[select.selectedIndex] ?? null));
    return select;
  }

  function lock(traits: Traits, name: string): HTMLElement {
    const checked = traits.locked.includes(name);
    const words = label(traits, "lock");
    const box = html("input", {
      type: "checkbox",
      checked,
      "aria-label": `${words} ${name}`,
      "data-key": `lock ${name}`,
    });
    box.addEventListener("change", () => {
      const others = read().locked.filter((other) => other !== name);
      change({ locked: box.checked ? [...others, name] : others });
    });
    return html("label", { class: "sparx-lock sparx-muted" }, box, words);
  }

  function field(traits: Traits, each: Field): HTMLElement {
    const was = each.edited && html("i", {}, ` (${label(traits, "was")} ${each.was})`);
    const words = html("span", { class: "sparx-muted", title: each.name }, each.name, was);
    return html(
      "div",
      { class: "sparx-field", "data-edited": each.edited },
      html("label", {}, words, control(each)),
      traits.panel === "changes" && lock(traits, each.name),
    );
  }

  function browser(traits: Traits, rows: NonNullable<Editor["rows"]>): HTMLElement {
    const go = (key: string, words: string, row: number | null) =>
      button(words, () => change({ row }), { "aria-label": label(traits, key), "data-key": key });
    const input = numberInput(traits.row, "row", (row) => row !== null && change({ row }));
    return html(
      "div",
      { class: "sparx-rows" },
      html("label", {}, label(traits, "row"), input),
      go("previous_row", "‹", rows.previous),
      go("next_row", "›", rows.next),
      rows.own && go("own_row", label(traits, "own_row"), null),
    );
  }

  function suggestions(traits: Traits, { changes = [], remark }: Editor): HTMLElement {
    const items = changes.map(({ text, edits }, index) => {
      const attempt = () => change({ edits, ...FROM_THE_TOP });
      return html(
        "li",
        {},
        button(label(traits, "try"), attempt, { "data-key": `try ${index}` }),
        text,
      );
    });
    const words = html("div", { class: "sparx-muted" }, remark);
    return html(
      "div",
      { class: "sparx-changes" },
      items.length > 0 && html("ul", {}, ...items),
      words,
    );
  }

  function update(traits: Traits): void {
    const editor = traits.panel && canEdit(traits) && traits._editor;
    element.hidden = !editor;
    if (!editor) return;
    const suggesting = traits.panel === "changes";
    const bar = html(
      "div",
      { class: "sparx-editor-bar" },
      button(
        label(traits, "changes"),
        () => change({ panel: suggesting ? "what_if" : "changes" }),
        {
          "aria-pressed": String(suggesting),
          "data-key": "changes",
        },
      ),
      editor.fields.some((each) => each.edited) &&
        button(label(traits, "undo"), () => change({ edits: {} }), { "data-key": "undo" }),
      editor.rows ? browser(traits, editor.rows) : undefined,
    );
    const fields = html(
      "div",
      { class: "sparx-fields" },
      ...editor.fields.map((each) => field(traits, each)),
    );
    const more = editor.more && html("div", { class: "sparx-muted" }, editor.more);
    element.setAttribute("aria-label", label(traits, "what_if"));
    keepingFocus(element, () =>
      fill(element, bar, suggesting && suggestions(traits, editor), fields, more),
    );
  }

  return { element, update };
}
