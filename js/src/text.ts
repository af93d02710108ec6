/** Measure and wrap text for SVG, which does neither itself. */

/** Keep in step with `.sparx` in the style sheet. */
const FAMILY = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif';

export interface Font {
  size: number;
  weight?: number;
  /** Words that are drawn bold where they end a line. */
  emphasis?: string;
}

export const BOLD = 600;

let context: CanvasRenderingContext2D | null = null;

/** Cut a line into its plain start and its bold end. */
export function emphasised(line: string, { emphasis = "" }: Font): [string, string] {
  const bold = line.endsWith(emphasis) ? emphasis : "";
  return [line.slice(0, line.length - bold.length), bold];
}

export function widthOf(text: string, font: Font): number {
  const [plain, bold] = emphasised(text, font);
  return measure(plain, font) + (bold ? measure(bold, { ...font, weight: BOLD }) : 0);
}

function measure(text: string, { size, weight = 400 }: Font): number {
  context ??= document.createElement("canvas").getContext("2d");
  if (!context) return text.length * size * 0.6;
  context.font = `${weight} ${size}px ${FAMILY}`;
  return context.measureText(text).width;
}

const NUMBER = /[−+-]?\d(?:[\d.,]*\d)?(?:e[−+-]?\d+)?%?/g;
/** No line holds more letters than this, so no more are measured. */
const LONGEST_LINE = 120;

/** Where to end a line: before a value, between words, or within a word, but not in a number. */
function lineEnd(text: string, fits: (part: string) => boolean): number {
  const [name, value, ...more] = text.split(" = ");
  if (value && !more.length && fits(`${name} =`) && fits(value)) return text.length - value.length;
  const start = text.slice(0, 2 * LONGEST_LINE);
  const numbers = [...start.matchAll(NUMBER)];
  const whole = (end: number) => !numbers.some((n) => n.index < end && end < n.index + n[0].length);
  const ends = (pattern: RegExp) =>
    [...start.matchAll(pattern)]
      .map((match) => match.index + match[0].length)
      .filter((end) => whole(end) && text[end] !== "=");
  const last = (all: number[]) =>
    all.findLast((end) => end <= LONGEST_LINE && fits(text.slice(0, end)));
  const letters = ends(/.\u2060?\p{M}*/gsu);
  const within =
    last(ends(/\p{Ll}(?=\p{Lu})|\.(?=\p{L})/gu)) ?? last(ends(/\p{L}\p{M}*(?=\p{L}{3})/gu));
  // A short word or a number should not stand alone on the last line.
  const after = (pattern: RegExp) =>
    last(ends(pattern).filter((end) => text.length - end > 4)) ?? last(ends(pattern));
  return after(/\s/g) ?? after(/[_/-]/g) ?? within ?? last(letters) ?? letters[0] ?? text.length;
}

/** Break into lines. Of more than `most`, which only an outlandish name has, some are left out. */
export function wrap(text: string, room: number, font: Font, most = 12): string[] {
  const fits = (part: string) => widthOf(part.trim(), font) <= room;
  const lines: string[] = [];
  let rest = text.trim();
  while (rest && (rest.length > LONGEST_LINE || !fits(rest))) {
    if (lines.length === most) {
      const tail = rest.slice(-30).replace(/^[\d.,]*/, "");
      return [...lines, "…", ...wrap(tail, room, font, Number.POSITIVE_INFINITY)];
    }
    const end = lineEnd(rest, fits);
    lines.push(rest.slice(0, end).trim());
    rest = rest.slice(end).trim();
  }
  return rest || !lines.length ? [...lines, rest] : lines;
}
