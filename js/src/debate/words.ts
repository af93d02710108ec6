/** Fill Python's templates, and write numbers as Python's sentences do. */

export type Say = (key: string, values?: Record<string, string | number>) => string;

/** A value is put in as it is, so that a name with braces in it stays text. */
export function wording(words: Record<string, string>): Say {
  return (key, values = {}) =>
    (words[key] ?? key).replace(/\{\{|\}\}|\{(\w+)\}/g, (all, name?: string) =>
      name ? `${values[name]}` : all.charAt(0),
    );
}

export function listing(say: Say, items: string[]): string {
  const last = items.at(-1) ?? "";
  return items.length < 2
    ? last
    : say("list.two", { first: items.slice(0, -1).join(say("list.comma")), last });
}

export function amount(value: number): string {
  const size = Math.abs(value);
  if (size < 1e-12) return "0";
  const text =
    size < 0.00995 || size >= 1e9
      ? size.toPrecision(2)
      : size.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
  return value < 0 ? `−${text}` : text;
}

export const signed = (value: number) => (value >= 1e-12 ? "+" : "") + amount(value);
