/** An argument with an effect: its side and state, its conditions, and its strength. */

import type { Card, Check, GraphNode } from "../protocol";
import { BOLD, type Font, widthOf } from "../text";
import { smallCloud } from "./cloud";
import { frame, PAD, paragraph, placed, type Shape, SMALL, text, tone } from "./shapes";

const ID: Font = { size: 12, weight: 700 };
const EFFECT: Font = { size: 15, weight: 700 };
const LINE: Font = { size: 12.5, weight: BOLD };
const INDENT = 16;
const TICKS = new Map([
  [true, "✓"],
  [false, "✗"],
  [null, "•"],
]);

/** The width at which nothing on a card has to wrap. */
export function checklistWidth({ id, value, effect }: GraphNode, card: Card): number {
  const head =
    widthOf(id, ID) + widthOf(value ?? "", SMALL) + widthOf(effect?.amount ?? "", EFFECT);
  const lines = card.checklist.map((check) => widthOf(check.text, LINE) + INDENT);
  return Math.max(head + 20, widthOf(card.name, LINE), ...lines) + 2 * PAD + 4;
}

function condition({ text: words, met }: Check, top: number, room: number): Shape {
  const font = met === false ? { size: LINE.size } : LINE;
  const style = { class: met === false ? "sparx-muted" : "sparx-ink" };
  const line = paragraph(words, [PAD + INDENT, top, room - INDENT], font, style);
  return { ...line, content: [text(TICKS.get(met), PAD, top + 12, font, style), ...line.content] };
}

/** A bar for the strength at the case, with a tick at the usual one. */
function gauge([own = 0, usual = 0]: number[], room: number): Shape {
  const content = [
    <rect class="sparx-track" y={3} width={room} height={5} rx={2.5} />,
    <rect class="sparx-strength" y={3} width={own * room} height={5} rx={2.5} />,
    <rect x={usual * (room - 2)} width={2} height={11} />,
  ];
  return { width: room, height: 11, content };
}

export function checklistShape(node: GraphNode, card: Card, width: number): Shape {
  const [room, amount] = [width - 2 * PAD, node.effect?.amount ?? ""];
  const muted = { class: "sparx-muted" };
  const [left, right] = [widthOf(node.id, ID) + 7, widthOf(amount, EFFECT) + 6];
  const beside = widthOf(node.value ?? "", SMALL) <= room - left - right;
  const stance = paragraph(
    node.value ?? "",
    beside ? [PAD + left, 9.5, room] : [PAD, 25, room],
    SMALL,
    muted,
  );
  const effect = { class: tone(node.effect?.supports), "text-anchor": "end" };
  const parts = [
    text(node.id, PAD, 20, ID),
    ...stance.content,
    text(amount, width - PAD, 21, EFFECT, effect),
  ];
  let y = beside ? 28 : 28 + stance.height;
  const add = (shape: Shape, space: number) => {
    parts.push(...shape.content);
    if (shape.height) y += shape.height + space;
  };
  const inset = (shape: Shape) => ({ ...shape, content: [placed(shape, PAD, y)] });
  add(paragraph(card.name, [PAD, y, room], LINE), 2);
  for (const check of card.checklist) add(condition(check, y, room), 2);
  add(inset(smallCloud(node, room)), 3);
  add(paragraph(node.remark ?? "", [PAD, y, room], SMALL, muted), 1);
  if (card.gauge.length) add(inset(gauge(card.gauge, room)), 1);
  return { width, height: y + 6, content: [frame(width, y + 6), ...parts] };
}
