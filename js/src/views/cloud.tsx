/**
 * Word clouds. A word's size follows its magnitude and nothing else: a long one wraps, and
 * none is dropped. Words sit in rows, so that a small change moves little.
 */

import type { VNode } from "preact";
import type { CloudPayload, GraphNode, WordPayload } from "../protocol";
import { widthOf, wrap } from "../text";
import {
  cardHead,
  frame,
  PAD,
  paragraph,
  placed,
  type Shape,
  SMALL,
  side,
  text,
  tone,
} from "./shapes";

const GAP = 8;
const SMALLEST = 11;
const SIGNS = new Map([
  [true, "+\u2060"],
  [false, "−\u2060"],
  [null, ""],
]);

/** Gives a word's class: by its side in the graph, or by its side for the verdict. */
type Colour = (supports: boolean | null) => string;

function describe(word: WordPayload): VNode {
  return <title>{word.amount ? `${word.text}: ${word.amount}` : word.text}</title>;
}

function wordShape(
  word: WordPayload,
  room: number,
  largest: number,
  colour: Colour,
  centred: boolean,
): Shape {
  const font = { size: SMALLEST + (largest - SMALLEST) * word.size, weight: 600 };
  // The sign repeats the colour for readers who cannot tell the two apart.
  const lines = wrap(`${SIGNS.get(word.supports)}${word.text}`, room, font);
  const width = Math.max(...lines.map((line) => widthOf(line, font)));
  const leading = font.size * 1.2;
  const style = { "text-anchor": centred ? "middle" : "start", class: colour(word.supports) };
  const rows = lines.map((line, row) =>
    text(line, centred ? width / 2 : 0, (row + 0.8) * leading, font, style),
  );
  const group = <g class="sparx-word">{[describe(word), ...rows]}</g>;
  return { width, height: lines.length * leading, content: [group] };
}

/** An argument inside a cloud: its own small cloud, in a frame that shows its side. */
function nestedShape(word: WordPayload, room: number, largest: number, colour: Colour): Shape {
  const font = { size: SMALLEST + (largest - 2 - SMALLEST) * word.size, weight: 700 };
  const style = { "text-anchor": "middle", class: colour(word.supports) };
  const name = paragraph(word.text, [0, 2, room - 12], font, style);
  const inner = pack(
    word.inner,
    room - 12,
    SMALLEST + (largest - SMALLEST) * 0.45 * word.size,
    colour,
  );
  const width = Math.max(inner.width, name.width) + 12;
  const height = inner.height + name.height + 9;
  const group = (
    <g class="sparx-nested">
      {describe(word)}
      <rect class={side(word.supports)} width={width} height={height} rx={7} />
      {placed(name, width / 2, 0)}
      {placed(inner, (width - inner.width) / 2, name.height + 4)}
    </g>
  );
  return { width, height, content: [group] };
}

/** Fill rows in order of size, and stack them from the middle outwards or from the top left. */
function pack(
  words: WordPayload[],
  room: number,
  largest: number,
  colour: Colour,
  centred = true,
): Shape {
  const span = (row: Shape[]) => row.reduce((sum, shape) => sum + shape.width + GAP, -GAP);
  const rows: Shape[][] = [];
  for (const word of words) {
    const shape = word.inner.length
      ? nestedShape(word, room, largest, colour)
      : wordShape(word, room, largest, colour, centred);
    const row = rows.find((shapes) => span([...shapes, shape]) <= room);
    if (row) row.push(shape);
    else rows.push([shape]);
  }
  const outwards = [...rows.filter((_, i) => i % 2).reverse(), ...rows.filter((_, i) => !(i % 2))];
  const stacked = centred ? outwards : rows;
  const width = Math.max(0, ...rows.map(span));
  const spacing = words.some((word) => word.inner.length) ? 5 : 2;
  const parts: VNode[] = [];
  let y = 0;
  for (const row of stacked) {
    const height = Math.max(...row.map((shape) => shape.height));
    let x = centred ? (width - span(row)) / 2 : 0;
    for (const shape of row) {
      parts.push(placed(shape, x, y + (height - shape.height) / 2));
      x += shape.width + GAP;
    }
    y += height + spacing;
  }
  return { width, height: Math.max(0, y - spacing), content: parts };
}

/** One scale for the whole cloud: as large as lets every word stay on one line, within reason. */
function scaleFor(words: WordPayload[], room: number): number {
  const limits = words.map((word) => {
    const fitting = (10 * (room - 2)) / widthOf(`+${word.text}`, { size: 10, weight: 600 });
    return SMALLEST + (fitting - SMALLEST) / word.size;
  });
  return Math.max(13, Math.min(24, room / 9, ...limits));
}

/** All the words of a cloud, centred, and under them a count of the rest. */
export function fullCloud(cloud: CloudPayload, room: number, colour: Colour = side): Shape {
  const body = pack(cloud.words, room, scaleFor(cloud.words, room), colour);
  const style = { "text-anchor": "middle", class: "sparx-muted" };
  const rest = paragraph(cloud.rest, [room / 2, body.height + 5, room], SMALL, style);
  const content = [placed(body, (room - body.width) / 2, 0), ...rest.content];
  return { width: room, height: body.height + rest.height + 5, content };
}

function cloudShape(cloud: CloudPayload, head: Shape, kind: string, colour: Colour): Shape {
  const { width } = head;
  const words = fullCloud(cloud, width - 2 * PAD, colour);
  const height = head.height + words.height + 6;
  const content = [frame(width, height, kind), ...head.content, placed(words, PAD, head.height)];
  return { width, height, content };
}

function heading(title: string, value: string, width: number): Shape {
  const font = { size: 12, weight: 600 };
  const name = paragraph(title, [PAD, 7, width - 2 * PAD - widthOf(` ${value}`, font)], font);
  const content = [...name.content, text(value, width - PAD, 18.5, font, { "text-anchor": "end" })];
  return { width, height: name.height + 13, content };
}

export function nodeCloud(node: GraphNode, cloud: CloudPayload, width: number): Shape {
  if (node.kind === "group") {
    const head = heading(`${node.id} ${node.label}`, node.effect?.amount ?? "", width);
    return cloudShape(cloud, head, `sparx-group ${tone(node.effect?.supports)}`, tone);
  }
  if (node.kind === "outcome") {
    return cloudShape(cloud, heading(node.label, node.value ?? "", width), "sparx-outcome", side);
  }
  const head = cardHead(node, width);
  const name = paragraph(node.label, [PAD, head.height, width - 2 * PAD], {
    size: 12,
    weight: 600,
  });
  const content = [...head.content, ...name.content];
  return cloudShape(cloud, { width, height: head.height + name.height + 5, content }, "", side);
}

/** Where the effects are the model's ``own``, they have the colours of the reasons. */
export function featureCloud(cloud: CloudPayload, own: boolean, width: number): Shape {
  const head = heading(cloud.title ?? "", "", width);
  return cloudShape(cloud, head, "sparx-others", own ? tone : side);
}

/** The strongest words that a card's name leaves of its cloud, as far as they fit a few lines. */
export function smallCloud(node: GraphNode, room: number): Shape {
  const words = (node.cloud?.words ?? []).filter((word) => word.onCard && word.size >= 0.2);
  const [colour, most] = node.kind === "group" ? [tone, 34] : [side, 52];
  const tries = words
    .slice(0, 3)
    .map((_, at) => pack(words.slice(0, at + 1), room, 12.5, colour, false));
  return tries.findLast(({ height }) => height < most) ?? { width: 0, height: 0, content: [] };
}

/** The strongest words of a mixed argument, as many as fit a `height`. */
export function cardCloud(node: GraphNode, room: number, height: number): Shape {
  const words = (node.cloud?.words ?? []).map((word) => ({ ...word, inner: [] }));
  const largest = Math.min(15, scaleFor(words.slice(0, 1), room));
  const first = (count: number) => pack(words.slice(0, count), room, largest, side, false);
  let count = 1;
  while (count < words.length && first(count + 1).height <= height) count++;
  return first(count);
}
