/** Measure, wrap and shorten text for SVG, which does none of that itself. */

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

/** Cut from the middle: names that are nearly the same tend to differ at an end. */
export function shorten(text: string, room: number, font: Font): string {
  if (widthOf(text, font) <= room) return text;
  const letters = [...text];
  const keeping = (count: number) => {
    const tail = Math.floor(count / 2);
    const [start, end] = [letters.slice(0, count - tail), letters.slice(letters.length - tail)];
    return `${start.join("").trimEnd()}…${end.join("").trimStart()}`;
  };
  let [fits, overflows] = [0, Math.min(letters.length, 200)];
  while (overflows - fits > 1) {
    const middle = (fits + overflows) >> 1;
    if (widthOf(keeping(middle), font) <= room) fits = middle;
    else overflows = middle;
  }
  return keeping(fits);
}

/** Break into at most `most` lines, before a value if that is enough, and shorten the rest. */
export function wrap(text: string, room: number, font: Font, most = 2): string[] {
  if (most < 2 || widthOf(text, font) <= room) return [shorten(text, room, font)];
  const fits = (part: string) => widthOf(part.trim(), font) <= room;
  const breaks = [...text.matchAll(/[\s_/-]/g)].map((match) => match.index + 1);
  const value = text.indexOf(" = ") + 1;
  const tidy = value > 0 && fits(text.slice(0, value)) && fits(text.slice(value));
  const cut = tidy ? value : breaks.findLast((end) => fits(text.slice(0, end)));
  if (!cut) {
    const [name, rest] = [text.slice(0, value).trim(), text.slice(value)];
    return (value > 0 ? [name, rest] : [text]).map((line) => shorten(line, room, font));
  }
  return [text.slice(0, cut).trim(), ...wrap(text.slice(cut).trim(), room, font, most - 1)];
}
