/** The story panel: one step at a time, and the dialogue that can branch off any of them. */

import { button, fill, html, keepingFocus } from "../dom";
import type { Answer, Change, Step, Traits } from "../protocol";
import { currentAnswer, currentStep, label, selecting } from "../state";

function table([header, ...rows]: Answer["table"]): HTMLElement | undefined {
  if (!header) return undefined;
  const heads = header.map((cell) => html(cell ? "th" : "td", { class: "sparx-muted" }, cell));
  const body = rows.map((row) => html("tr", {}, ...row.map((cell) => html("td", {}, cell))));
  return html("table", {}, html("thead", {}, html("tr", {}, ...heads)), html("tbody", {}, ...body));
}

export function createStory(read: () => Traits, change: Change) {
  const bar = html("div", { class: "sparx-steps" });
  const progress = html("div", { class: "sparx-progress", "aria-hidden": "true" });
  const told = html("div", { class: "sparx-told", "aria-live": "polite" });
  const element = html("div", { class: "sparx-story", role: "group" }, bar, progress, told);

  function sentences({ spans }: Step, traits: Traits): HTMLElement {
    const parts = spans.map(([text, node]) => {
      if (!node) return text;
      const drawn = node in traits._payload.topics;
      const name = html("b", { "data-node": drawn && node }, html("bdi", {}, text));
      if (drawn) name.addEventListener("click", () => change(selecting(read(), node)));
      return name;
    });
    return html("p", {}, ...parts);
  }

  function renamer(traits: Traits, node: string): HTMLElement {
    const missing = traits._payload.controls.missing.python;
    const value = traits.names[node] ?? "";
    const input = html("input", { type: "text", value, disabled: !!missing, "data-key": "name" });
    input.addEventListener("change", () =>
      change({ names: { ...read().names, [node]: input.value } }),
    );
    return html(
      "label",
      { class: "sparx-rename", title: missing || undefined },
      label(traits, "name"),
      input,
    );
  }

  function navigation(traits: Traits, step: Step): Node[] {
    const { dialogue, step: index } = traits;
    // Not `disabled`, which would drop the keyboard's focus at either end.
    const move = (key: string, to: Partial<Traits> | false, primary = false) =>
      button(label(traits, key), () => to && change(to), {
        class: primary && "sparx-primary",
        "aria-disabled": String(!to),
        "data-key": key,
      });
    const counter = (words: string) => html("span", { class: "sparx-counter sparx-muted" }, words);
    if (dialogue.length) {
      const back = move("back", { dialogue: dialogue.slice(0, -1) });
      return [counter(label(traits, "answer")), back, move("reset", { dialogue: [] })];
    }
    // From a step that is not in the story, Back returns to where the reader left it.
    const back = step.counter ? index - 1 : index;
    const more = index + 1 < traits._payload.story.length;
    return [
      counter(step.counter ?? label(traits, "aside")),
      move("back", back >= 0 && { step: back, selected: null }),
      move("next", more && { step: index + 1, selected: null }, true),
    ];
  }

  function update(traits: Traits): void {
    const [step, answer] = [currentStep(traits), currentAnswer(traits)];
    if (!step) return;
    const opened =
      answer?.step.about && traits.dialogue.at(-1)?.[0] === "members" && answer.step.about;
    told.dataset.question = answer ? traits.dialogue.at(-1)?.[0] : "";
    element.setAttribute("aria-label", label(traits, "story"));
    keepingFocus(element, () => {
      fill(bar, ...navigation(traits, step));
      fill(
        progress,
        ...traits._payload.story.map((_, at) => html("i", { "data-read": at <= traits.step })),
      );
      fill(
        told,
        html("div", { class: "sparx-title" }, step.title),
        sentences(step, traits),
        answer && table(answer.table),
        opened ? renamer(traits, opened) : undefined,
      );
    });
  }

  return { element, update };
}
