/** An argument with an effect: its side and state, its conditions, and its strength. */

import type { Card, Check, GraphNode } from "../protocol";
import { BOLD, type Font, widthOf, wrap } from "../text";
import { cardCloud, fullCloud } from "./cloud";
import { frame, PAD, paragraph, placed, type Shape, SMALL, text, thumbnail, tone } from "./shapes";

const ID: Font = { size: 12, weight: 700 };
const EFFECT: Font = { size: 15, weight: 700 };
const LINE: Font = { size: 12.5, weight: BOLD };
const LEADING = 16;
const INDENT = 16;
/** The room for an effect. Like all else on a card, it is the same from case to case. */
const FIGURE = 54;
/** A card of this width has its effect beside its conditions, and a narrower one above them. */
const ROOMY = 205;
const CLOUD_HEIGHT = 50;
const MUTED = { class: "sparx-muted" };
const TICKS = new Map([
  [true, "✓"],
  [false, "✗"],
  [null, "•"],
]);

function condition({ text: words, met }: Check, room: number): Shape {
  const font = met === false ? { size: LINE.size } : LINE;
  const style = { class: met === false ? "sparx-muted" : "sparx-ink" };
  const lines = wrap(words, room - INDENT, LINE);
  const content = lines.map((line, row) => text(line, INDENT, 12 + row * LEADING, font, style));
  const tick = text(TICKS.get(met), 0, 12, font, style);
  return { width: room, height: lines.length * LEADING, content: [tick, ...content] };
}

/** A bar for the strength at the case, with a tick at the usual one. */
function gauge([own = 0, usual = 0]: number[], room: number): Shape {
  const content = [
    <rect class="sparx-track" y={5} width={room} height={5} rx={2.5} />,
    <rect class="sparx-strength" y={5} width={own * room} height={5} rx={2.5} />,
    <rect x={usual * (room - 2)} y={2} width={2} height={11} />,
  ];
  return { width: room, height: 15, content };
}

/** The gauge, and after it the rules that the argument carries. */
function foot({ remark = "" }: GraphNode, card: Card, room: number): Shape[] {
  const words = paragraph(remark, [6, 1.5, room - 12], SMALL);
  const [width, height] = [words.width + 12, words.height + 3];
  const pill = <rect class="sparx-badge" {...{ width, height }} rx={8} />;
  const chip = { width, height, content: [pill, ...words.content] };
  if (!card.gauge.length) return remark ? [chip] : [];
  if (!remark || width > room / 2) return [gauge(card.gauge, room), ...(remark ? [chip] : [])];
  const bar = gauge(card.gauge, room - width - 8);
  return [{ width: room, height, content: [...bar.content, placed(chip, room - width, 0)] }];
}

/** What stands for an argument that has no conditions: its pixels, or its strongest words. */
function mix(node: GraphNode, room: number): Shape {
  if (node.picture) return thumbnail(node.picture, 56);
  const words = cardCloud(node, room, CLOUD_HEIGHT);
  return { ...words, height: Math.max(words.height, CLOUD_HEIGHT) };
}

/** With a `cloud`, the card has all of its words, in place of its gauge. */
export function checklistShape(node: GraphNode, card: Card, width: number, cloud = false): Shape {
  const [room, amount, roomy] = [width - 2 * PAD, node.effect?.amount ?? "", width >= ROOMY];
  const indent = roomy ? widthOf(node.id, ID) + 7 : 0;
  const stance = paragraph(
    node.value ?? "",
    [PAD + indent, roomy ? 8.5 : 25, room - indent],
    SMALL,
    MUTED,
  );
  let y = (roomy ? 13 : 29) + stance.height;
  const effect = { class: tone(node.effect?.supports), "text-anchor": "end" };
  const parts = [
    text(node.id, PAD, 19, ID),
    ...stance.content,
    text(amount, width - PAD, roomy ? y + 13 : 20, EFFECT, effect),
  ];
  const add = (shape: Shape, left = PAD) => {
    parts.push(placed(shape, left, y));
    y += shape.height + 2;
  };
  const [top, beside] = [y, room - (roomy ? Math.max(FIGURE, widthOf(amount, EFFECT) + 6) : 0)];
  if (card.name) add(paragraph(card.name, [0, 0, beside], LINE));
  for (const check of card.checklist) add(condition(check, y - top < LEADING ? beside : room));
  if (cloud && node.cloud) {
    y = Math.max(y, top + (roomy ? LEADING : 0)) + 6;
    add(fullCloud(node.cloud, room));
  } else {
    if (!card.checklist.length) add(mix(node, beside));
    for (const part of foot(node, card, room)) add(part);
  }
  return { width, height: y + 4, content: [frame(width, y + 4), ...parts] };
}
