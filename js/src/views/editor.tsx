/** The what-if panel: edit the case, browse the data, and ask what would change the verdict. */

import { useKeptFocus } from "../hooks";
import type { Field, Neighbours, Editor as Panel } from "../protocol";
import { canEdit, editing, useWidget } from "../state";
import { Button, Input, numberOf, Select, TextArea } from "./inputs";

function FeatureField({ name, value, was, edited, options, text, prose, flag, lockable }: Field) {
  const { traits, payload, change, label } = useWidget();
  const { edits, locked } = traits;
  const set = (to: Field["value"]) =>
    change({ edits: { ...edits, [name]: to }, ...editing(traits) });
  // An edit that Python has not answered yet stays as the reader made it.
  const pending = Object.hasOwn(edits, name) && edits[name] !== payload.answered.edits?.[name];
  const shown = `${(pending ? edits[name] : value) ?? ""}`;
  const others = locked.filter((other) => other !== name);
  return (
    <div class="sparx-field" data-edited={edited || undefined}>
      {/* biome-ignore lint/a11y/noLabelWithoutControl: all branches are controls */}
      <label>
        <span class="sparx-muted" title={name}>
          {prose ?? name}
          {edited && <i>{` (${label("was")} ${was})`}</i>}
        </span>
        {prose ? (
          <TextArea name={`field ${name}`} value={shown} commit={set} />
        ) : options ? (
          <Select
            data-key={`field ${name}`}
            options={options}
            value={shown}
            choose={(index) => set(options[index] ?? null)}
          />
        ) : (
          <Input
            type={text ? "text" : "number"}
            name={`field ${name}`}
            value={shown}
            commit={(typed) => set(!typed ? null : text ? typed : numberOf(typed))}
          />
        )}
      </label>
      <div aria-live="polite">{flag && <div class="sparx-flag">{flag}</div>}</div>
      {traits.panel === "changes" && lockable && (
        <label class="sparx-lock sparx-muted">
          <input
            type="checkbox"
            checked={locked.includes(name)}
            aria-label={`${label("lock")} ${name}`}
            onChange={() => change({ locked: locked.includes(name) ? others : [...others, name] })}
          />
          {label("lock")}
        </label>
      )}
    </div>
  );
}

function RowBrowser({ previous, next, own }: Neighbours) {
  const { traits, change, label } = useWidget();
  const go = (key: string, words: string, row: number | null) => (
    <Button aria-label={label(key)} onClick={() => change({ row })}>
      {words}
    </Button>
  );
  return (
    <div class="sparx-rows">
      <label>
        {label("row")}
        <Input
          type="number"
          name="row"
          value={`${traits.row ?? ""}`}
          commit={(text) => text && change({ row: numberOf(text) })}
        />
      </label>
      {go("previous_row", "‹", previous)}
      {go("next_row", "›", next)}
      {own && go("own_row", label("own_row"), null)}
    </div>
  );
}

/** A value to reach, or a choice of classes. With two classes there is nothing to choose. */
function Goal({ goals, aim }: Panel) {
  const { traits, change, label } = useWidget();
  if (aim === null && !goals.length) return null;
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: both branches are controls
    <label class="sparx-goal">
      {label("goal")}
      {aim === null ? (
        <Select
          options={goals.map(({ name }) => name)}
          value={(goals.find(({ value }) => value === traits.goal) ?? goals[0])?.name}
          choose={(index) => change({ goal: goals[index]?.value ?? null })}
        />
      ) : (
        <Input
          type="number"
          name="goal"
          value={`${traits.goal ?? aim}`}
          commit={(text) => change({ goal: text ? numberOf(text) : null })}
        />
      )}
    </label>
  );
}

export function Editor() {
  const { traits, change, label } = useWidget();
  const part = useKeptFocus();
  const editor = traits.panel && canEdit(traits) && traits._editor;
  if (!editor) return null;
  const suggesting = traits.panel === "changes";
  return (
    <div ref={part} class="sparx-editor" role="group" aria-label={label("what_if")}>
      <div class="sparx-editor-bar">
        {editor.fields.length > 0 && (
          <Button
            aria-pressed={suggesting}
            onClick={() => change({ panel: suggesting ? "what_if" : "changes" })}
          >
            {label("changes")}
          </Button>
        )}
        {editor.fields.some(({ edited }) => edited) && (
          <Button onClick={() => change({ edits: {} })}>{label("undo")}</Button>
        )}
        <div class="sparx-result" aria-live="polite">
          {editor.result && `${label("result")}, ${editor.result}`}
        </div>
        {editor.rows && <RowBrowser {...editor.rows} />}
      </div>
      {suggesting && editor.panel === "changes" && (
        <div class="sparx-changes">
          <Goal {...editor} />
          <ul>
            {editor.changes.map(({ text, edits }) => (
              <li key={text}>
                <Button
                  onClick={() =>
                    change({ edits: { ...traits.edits, ...edits }, ...editing(traits) })
                  }
                >
                  {label("try")}
                </Button>
                {text}
              </li>
            ))}
          </ul>
          <div class="sparx-muted">{editor.remark}</div>
        </div>
      )}
      <div class="sparx-fields">
        {editor.fields.map((field) => (
          <FeatureField key={field.name} {...field} />
        ))}
      </div>
      {editor.more && <div class="sparx-muted">{editor.more}</div>}
    </div>
  );
}
