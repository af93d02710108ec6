/**
 * Word clouds. A word's size follows its magnitude and nothing else: a long one wraps, and
 * none is dropped. Words sit in rows, so that a small change moves little.
 */

import type { VNode } from "preact";
import type { Cloud, GraphNode, Word } from "../protocol";
import { shorten, widthOf, wrap } from "../text";
import { cardHead, frame, PAD, type Shape, side, text } from "./shapes";

const GAP = 8;
const SMALLEST = 10;
const SIGNS = new Map([
  [true, "+\u2060"],
  [false, "−\u2060"],
  [null, "±\u2060"],
]);
const NOTE = { size: 10.5 };

function placed(shape: Shape, x: number, y: number): VNode {
  return <g transform={`translate(${x},${y})`}>{shape.content}</g>;
}

function describe(word: Word): VNode {
  return <title>{`${word.text}: ${word.amount}`}</title>;
}

function wordShape(word: Word, room: number, largest: number): Shape {
  const font = { size: SMALLEST + (largest - SMALLEST) * word.size, weight: 600 };
  // The sign repeats the colour for readers who cannot tell the two apart.
  const lines = wrap(`${SIGNS.get(word.supports)}${word.text}`, room, font);
  const width = Math.max(...lines.map((line) => widthOf(line, font)));
  const leading = font.size * 1.2;
  const style = { "text-anchor": "middle", class: side(word.supports) };
  const rows = lines.map((line, row) => text(line, width / 2, (row + 0.8) * leading, font, style));
  const group = <g class="sparx-word">{[describe(word), ...rows]}</g>;
  return { width, height: lines.length * leading, content: [group] };
}

/** An argument inside a cloud: its own small cloud, in a frame that shows its side. */
function nestedShape(word: Word, room: number, largest: number): Shape {
  const font = { size: SMALLEST + (largest - 2 - SMALLEST) * word.size, weight: 700 };
  const name = shorten(word.text, room - 12, font);
  const inner = pack(word.inner, room - 12, SMALLEST + (largest - SMALLEST) * 0.45 * word.size);
  const width = Math.max(inner.width, widthOf(name, font)) + 12;
  const height = inner.height + font.size + 11;
  const style = { "text-anchor": "middle", class: side(word.supports) };
  const group = (
    <g class="sparx-nested">
      {describe(word)}
      <rect class={side(word.supports)} width={width} height={height} rx={7} />
      {text(name, width / 2, font.size + 2, font, style)}
      {placed(inner, (width - inner.width) / 2, font.size + 6)}
    </g>
  );
  return { width, height, content: [group] };
}

/** Fill rows in order of size, and stack them from the middle outwards. */
function pack(words: Word[], room: number, largest: number): Shape {
  const span = (row: Shape[]) => row.reduce((sum, shape) => sum + shape.width + GAP, -GAP);
  const rows: Shape[][] = [];
  for (const word of words) {
    const shape = (word.inner.length ? nestedShape : wordShape)(word, room, largest);
    const row = rows.find((shapes) => span([...shapes, shape]) <= room);
    if (row) row.push(shape);
    else rows.push([shape]);
  }
  const stacked = [...rows.filter((_, i) => i % 2).reverse(), ...rows.filter((_, i) => !(i % 2))];
  const width = Math.max(0, ...rows.map(span));
  const spacing = words.some((word) => word.inner.length) ? 5 : 2;
  const parts: VNode[] = [];
  let y = 0;
  for (const row of stacked) {
    const height = Math.max(...row.map((shape) => shape.height));
    let x = (width - span(row)) / 2;
    for (const shape of row) {
      parts.push(placed(shape, x, y + (height - shape.height) / 2));
      x += shape.width + GAP;
    }
    y += height + spacing;
  }
  return { width, height: Math.max(0, y - spacing), content: parts };
}

/** One scale for the whole cloud: as large as lets every word stay on one line, within reason. */
function scaleFor(words: Word[], room: number): number {
  const limits = words.map((word) => {
    const fitting = (10 * (room - 2)) / widthOf(`+${word.text}`, { size: 10, weight: 600 });
    return SMALLEST + (fitting - SMALLEST) / word.size;
  });
  return Math.max(13, Math.min(21, room / 10, ...limits));
}

function cloudShape(cloud: Cloud, width: number, head: VNode[], kind: string): Shape {
  const room = width - 2 * PAD;
  const body = pack(cloud.words, room, scaleFor(cloud.words, room));
  const bottom = 28 + body.height;
  const height = bottom + (cloud.rest ? 23 : 10);
  const style = { "text-anchor": "middle", class: "sparx-muted" };
  const rest = text(shorten(cloud.rest, width - PAD, NOTE), width / 2, bottom + 15, NOTE, style);
  const parts = [frame(width, height, kind), ...head, placed(body, (width - body.width) / 2, 28)];
  return { width, height, content: [...parts, rest] };
}

function heading(title: string, value: string, width: number): VNode[] {
  const font = { size: 12, weight: 600 };
  const name = shorten(title, width - 2 * PAD - widthOf(` ${value}`, font), font);
  return [text(name, PAD, 19, font), text(value, width - PAD, 19, font, { "text-anchor": "end" })];
}

export function nodeCloud(node: GraphNode, cloud: Cloud, width: number): Shape {
  return node.kind === "outcome"
    ? cloudShape(cloud, width, heading(node.label, node.value ?? "", width), "sparx-outcome")
    : cloudShape(cloud, width, cardHead(node, width), "");
}

export function featureCloud(cloud: Cloud, width: number): Shape {
  return cloudShape(cloud, width, heading(cloud.title ?? "", "", width), "sparx-others");
}
