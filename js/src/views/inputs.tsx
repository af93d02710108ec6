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

/** What is being typed is the field's own until Enter or Tab, so no reply can overwrite it. */
export function Input({ type, value, commit, name, disabled }: Typed) {
  const [draft, setDraft] = useState<string | null>(null);
  return (
    <input
      {...(type === "number" ? { type, step: "any" } : { type })}
      data-key={name}
      disabled={disabled}
      value={draft ?? value}
      onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      onChange={({ currentTarget }) => {
        if (!currentTarget.validity.badInput) commit(currentTarget.value);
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
