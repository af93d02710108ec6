/** The what-if panel: edit the case, browse the data, and ask what would change the verdict. */

import { useKeptFocus } from "../hooks";
import type { Neighbours, Editor as Panel } from "../protocol";
import { canEdit, useWidget } from "../state";
import { FeatureField } from "./fields";
import { Button, Input, numberOf, Select } from "./inputs";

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

/** A saved page has no panel, but keeps the suggestions that it had. */
export function Suggested() {
  const { traits, label } = useWidget();
  if (!traits._suggested.length) return null;
  return (
    <div class="sparx-suggested">
      <b>{label("changes")}</b>
      {traits._suggested.map((text) => (
        <div key={text}>{text}</div>
      ))}
    </div>
  );
}

/** It says when to `hold` the picture still, which is while a number is dragged. */
export function Editor({ hold }: { hold: (held: boolean) => void }) {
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
                    change({ edits: { ...traits.edits, ...edits }, step: 0, selected: null })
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
          <FeatureField key={field.name} {...{ field, hold }} />
        ))}
      </div>
      {editor.others.length > 0 && (
        <Select
          aria-label={label("add_field")}
          options={[label("add_field"), ...editor.others]}
          value={label("add_field")}
          choose={(at) => change({ _fields: [...traits._fields, editor.others[at - 1] ?? ""] })}
        />
      )}
    </div>
  );
}
