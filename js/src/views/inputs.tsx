/** Buttons and fields. */

import type { ComponentProps } from "preact";
import { useState } from "preact/hooks";

export function Button(props: ComponentProps<"button">) {
  return <button type="button" {...props} />;
}

interface Typed {
  type: "text" | "number";
  value: string;
  commit: (text: string) => void;
  name: string;
  disabled?: boolean;
}

/**
 * What is no number stays text, for Python to refuse by name. A browser's own field for numbers
 * would drop a decimal comma, and so read 0,5 as 5.
 */
export function numberOf(text: string): number {
  const value = Number(text.replace("−", "-"));
  return (Number.isFinite(value) ? value : text) as number;
}

/** What is being typed is the field's own until Enter or Tab, so no reply can overwrite it. */
export function Input({ type, value, commit, name, disabled }: Typed) {
  const [draft, setDraft] = useState<string | null>(null);
  return (
    <input
      type="text"
      inputMode={type === "number" ? "decimal" : undefined}
      data-key={name}
      disabled={disabled}
      value={draft ?? value}
      onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      onChange={({ currentTarget }) => {
        commit(type === "number" ? currentTarget.value.trim() : currentTarget.value);
        setDraft(null);
      }}
      onBlur={() => setDraft(null)}
    />
  );
}

/** Like `Input`, for a whole text. Shift and Enter is the notebook's, so Enter commits. */
export function TextArea({ value, commit, name }: Omit<Typed, "type">) {
  const [draft, setDraft] = useState<string | null>(null);
  const finish = () => {
    if (draft !== null && draft !== value) commit(draft);
    setDraft(null);
  };
  return (
    <textarea
      rows={Math.min(6, 2 + Math.floor(value.length / 160))}
      dir="auto"
      data-key={name}
      value={draft ?? value}
      onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      onKeyDown={(event) => {
        if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
        event.preventDefault();
        finish();
      }}
      onBlur={finish}
    />
  );
}

interface Chosen extends Pick<ComponentProps<"select">, "value" | "disabled" | "aria-label"> {
  options: string[];
  choose: (index: number) => void;
}

export function Select({ options, choose, ...rest }: Chosen) {
  return (
    <select {...rest} onChange={({ currentTarget }) => choose(currentTarget.selectedIndex)}>
      {options.map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );
}
