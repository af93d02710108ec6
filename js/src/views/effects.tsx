/**
 * The debate of a graph whose numbers are effects: features, cards of arguments, and the verdict.
 *
 * The features' places depend on the room alone. So they can be drawn before the graph is fitted,
 * and they stay where they are when the cards arrive.
 */

import type { GraphNode, LinkPayload, Picture } from "../protocol";
import { widthOf } from "../text";
import { checklistShape } from "./card";
import type { Box, Layout } from "./columns";
import { endsHeight, route } from "./links";
import {
  boxShape,
  frame,
  HEADING,
  outcomeWidth,
  PAD,
  paragraph,
  type Shape,
  SMALL,
  text,
  tone,
} from "./shapes";

const MARGIN = 3;
const TOP = 34;
/** The least and the greatest distance from one feature to the next. */
const PITCH = { least: 44, most: 68 };
const SPACING = 9;
/** The height over which the main reasons are spread. */
const SPREAD = 340;
const LEAST = { features: 86, card: 116, outcome: 88, gap: 24 };
const LABEL = { size: 12.5 };
const FIGURE = { size: 13, weight: 700 };
const MUTED = { class: "sparx-muted" };

/** The width below which a debate with so many layers of arguments has to be scrolled. */
export function leastDebateWidth(depth: number): number {
  const gaps = (depth + 1) * LEAST.gap * (depth > 1 ? 1.6 : 1);
  return LEAST.features + depth * LEAST.card + LEAST.outcome + gaps + 2 * MARGIN;
}

const featuresWidth = (width: number, depth: number) =>
  Math.max(LEAST.features, Math.min(250, (width - 60) * (depth > 1 ? 0.21 : 0.32)));

/** A feature's label, and its effect beside the start of its links. A narrow one has that below. */
function featureShape(node: GraphNode, width: number): Shape {
  const amount = node.effect?.amount ?? "";
  const [narrow, font] = [width < 150, { ...LABEL, emphasis: node.emphasis }];
  const room = width - (narrow ? 8 : Math.max(42, widthOf(amount, FIGURE)) + 16);
  const ink = { class: node.kind === "others" || node.emphasis ? "sparx-muted" : "sparx-ink" };
  const label = paragraph(node.label, [3, 4, room], font, ink);
  const height = label.height + (narrow ? 23 : 8);
  const style = { class: tone(node.effect?.supports), "text-anchor": "end" };
  const figure = text(amount, width - 7, narrow ? height - 6 : height / 2 + 4.5, FIGURE, style);
  return { width, height, content: [frame(width, height, "sparx-bare"), ...label.content, figure] };
}

/** The minor arguments of a layer, in one line. */
function lumpShape(node: GraphNode, width: number): Shape {
  const amount = node.effect?.amount ?? "";
  const room = width - 2 * PAD - widthOf(amount, FIGURE) - 6;
  const label = paragraph(node.label, [PAD, 6, room], SMALL, MUTED);
  const height = label.height + 12;
  const figure = text(amount, width - PAD, height / 2 + 4.5, FIGURE, { "text-anchor": "end" });
  return {
    width,
    height,
    content: [frame(width, height, "sparx-others"), ...label.content, figure],
  };
}

/** `reasons` is how many rows the reasons have. A graph may add some. */
function featureBoxes(nodes: GraphNode[], reasons: number, width: number): Box[] {
  const pitch = Math.max(PITCH.least, Math.min(PITCH.most, SPREAD / reasons));
  let top = TOP - 8;
  return nodes.map((node) => {
    const shape = featureShape(node, width);
    const room = Math.max(pitch, shape.height + 4);
    top += room;
    return { ...shape, x: MARGIN, y: top - (room + shape.height) / 2, title: node.title, node };
  });
}

const bottom = (boxes: Box[]) => Math.max(0, ...boxes.map(({ y, height }) => y + height));

/** The features alone, and a word on the arguments that are still being fitted. */
export function arrangeWaiting(
  features: GraphNode[],
  [first = "", second = ""]: string[],
  width: number,
  depth: number,
): Layout {
  const room = featuresWidth(width, depth);
  const boxes = featureBoxes(features, features.length, room);
  const height = Math.max(TOP + 3 * PITCH.most, bottom(boxes));
  const [left, rest] = [room + 40, width - room - 40 - MARGIN];
  const centred = { ...MUTED, "text-anchor": "middle" };
  const headings = [
    ...paragraph(first, [MARGIN + 3, 2, room + 30], HEADING, MUTED).content,
    ...paragraph(second, [left + rest / 2, (TOP + height) / 2, rest - 20], LABEL, centred).content,
  ];
  return { width, height: height + 24, headings, boxes, paths: [] };
}

/** `hidden` counts the links that are not `shown`. */
export function arrangeDebate(
  picture: Picture,
  reasons: number,
  shown: (link: LinkPayload) => boolean,
  hidden: string,
  width: number,
): Layout {
  const [features = [], ...later] = picture.layers;
  const [layers, depth, verdict] = [later.slice(0, -1), later.length - 1, later.at(-1)?.[0]];
  const first = featuresWidth(width, depth);
  const last = Math.min(Math.max(LEAST.outcome, width / 6), verdict ? outcomeWidth(verdict) : 0);
  const rest = width - 2 * MARGIN - first - last;
  const card = Math.max(LEAST.card, Math.min(300, (0.62 * rest) / depth));
  // Links cross each other before an argument, and need less room on their way to the verdict.
  const gap = (rest - depth * card) / (depth + 0.72);
  const links = picture.links.filter(shown);

  const rows = featureBoxes(features, reasons, first);
  const columns = layers.map((nodes, layer) => {
    let y = TOP;
    return nodes.map((node): Box => {
      const shape = node.card ? checklistShape(node, node.card, card) : lumpShape(node, card);
      const x = MARGIN + first + gap + layer * (card + gap);
      y += shape.height + SPACING;
      return { ...shape, x, y: y - shape.height - SPACING, title: node.title, node };
    });
  });
  const lowest = Math.max(bottom(rows), ...columns.map(bottom));
  for (const boxes of columns) {
    const spare = (lowest - bottom(boxes)) / 2;
    for (const box of boxes) box.y += spare;
  }
  const ends = endsHeight(links.filter(({ target }) => target === verdict?.id));
  const outcome = (verdict ? [verdict] : []).map((node): Box => {
    const shape = boxShape(node, last, ends);
    const y = Math.max(TOP, (TOP + lowest - shape.height) / 2);
    return { ...shape, x: width - MARGIN - last, y, title: node.title, node };
  });

  const headings = [
    paragraph(picture.headings[0] ?? "", [MARGIN + 3, 2, first + gap - 8], HEADING, MUTED),
    ...columns.map((boxes, layer) => {
      const place = [(boxes[0]?.x ?? 0) + PAD, 2, card + gap - 16] as [number, number, number];
      return paragraph(picture.headings[layer + 1] ?? "", place, HEADING, MUTED);
    }),
  ];
  const boxes = [...rows, ...columns.flat(), ...outcome];
  const foot = Math.max(TOP + 3 * PITCH.most, bottom(boxes)) + 8;
  const right = (columns.at(-1)?.[0]?.x ?? 0) + card - PAD;
  const notes = [
    paragraph(hidden, [MARGIN + 3, foot, first + gap - 8], SMALL, MUTED),
    paragraph(picture.uncaptured ?? "", [right, bottom(columns.at(-1) ?? []) + 8, card], SMALL, {
      ...MUTED,
      "text-anchor": "end",
    }),
  ];
  return {
    width,
    height: foot + Math.max(16, ...notes.map(({ height }) => height + 2)),
    headings: [...headings, ...notes].flatMap(({ content }) => content),
    boxes,
    paths: route(links, boxes),
  };
}
