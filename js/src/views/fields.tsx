/** One feature in the what-if panel: a number to type or drag, a level to click, or a text. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Field } from "../protocol";
import { isBusy, useWidget } from "../state";
import { Button, Input, numberOf, Select, TextArea } from "./inputs";

/** Levels are buttons if there are no more than these, with no more letters in all. */
const FEW = { levels: 6, letters: 48 };

interface Dragged {
  name: string;
  ends: number[];
  value: number;
  set: (value: number) => void;
  hold: (held: boolean) => void;
}

/** It sends its latest value whenever Python has answered the last, so that no work piles up. */
function Slider({ name, ends: [min = 0, max = 1, step], value, set, hold }: Dragged) {
  const { traits, label } = useWidget();
  const [draft, setDraft] = useState<number | null>(null);
  const [down, setDown] = useState(false);
  const sent = useRef<number | null>(null);
  const busy = isBusy(traits);
  useLayoutEffect(() => {
    if (busy) return;
    if (draft !== null && draft !== sent.current) {
      sent.current = draft;
      set(draft);
    } else if (!down && draft !== null) {
      sent.current = null;
      setDraft(null);
    }
  });
  const held = down || draft !== null;
  useEffect(() => {
    if (!held) return;
    hold(true);
    return () => hold(false);
  }, [held]);
  return (
    <span class="sparx-track">
      <input
        type="range"
        {...{ min, max, step }}
        value={draft ?? value}
        data-key={`slider ${name}`}
        aria-label={`${label("drag")} ${name}`}
        onPointerDown={() => setDown(true)}
        onPointerUp={() => setDown(false)}
        onPointerCancel={() => setDown(false)}
        onBlur={() => setDown(false)}
        onInput={({ currentTarget }) => setDraft(currentTarget.valueAsNumber)}
      />
    </span>
  );
}

export function FeatureField({ field, hold }: { field: Field; hold: (held: boolean) => void }) {
  const { name, value, was, edited, options, text, prose, flag, lockable, slider } = field;
  const { traits, payload, change, label } = useWidget();
  const { edits, locked } = traits;
  const set = (to: Field["value"]) =>
    change({ edits: { ...edits, [name]: to }, step: 0, selected: null });
  // An edit that Python has not answered yet stays as the reader made it.
  const pending = Object.hasOwn(edits, name) && edits[name] !== payload.answered.edits?.[name];
  const shown = `${(pending ? edits[name] : value) ?? ""}`;
  const others = locked.filter((other) => other !== name);
  const key = `field ${name}`;
  const title = (
    <span class="sparx-field-name sparx-muted" title={name}>
      {prose ?? name}
      {edited && <i>{` (${label("was")} ${was})`}</i>}
    </span>
  );
  const few = options && options.length <= FEW.levels && options.join("").length <= FEW.letters;
  return (
    <div class="sparx-field" data-edited={edited || undefined}>
      {few ? (
        <div role="group" aria-label={name} data-key={key}>
          {title}
          <div class="sparx-levels-to-click">
            {options.map((option) => (
              <Button key={option} aria-pressed={option === shown} onClick={() => set(option)}>
                {option}
              </Button>
            ))}
          </div>
        </div>
      ) : (
        // biome-ignore lint/a11y/noLabelWithoutControl: all branches are controls
        <label>
          {title}
          {prose ? (
            <TextArea name={key} value={shown} commit={set} />
          ) : options ? (
            <Select
              data-key={key}
              options={options}
              value={shown}
              choose={(index) => set(options[index] ?? null)}
            />
          ) : (
            <Input
              type={text ? "text" : "number"}
              name={key}
              value={shown}
              commit={(typed) => set(!typed ? null : text ? typed : numberOf(typed))}
            />
          )}
        </label>
      )}
      {slider && <Slider {...{ name, set, hold }} ends={slider} value={Number(shown)} />}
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
