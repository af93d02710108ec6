/** Turn the layers into columns of boxes that fit a given width. */

import type { VNode } from "preact";
import type { GraphNode, Payload, Traits } from "../protocol";
import { shorten } from "../text";
import { featureCloud, nodeCloud } from "./cloud";
import { type Path, route } from "./links";
import {
  boxShape,
  cardShape,
  cardWidth,
  labelShape,
  labelWidth,
  outcomeWidth,
  type Shape,
  text,
} from "./shapes";

export interface Box extends Shape {
  x: number;
  y: number;
  title: string;
  node?: GraphNode;
}

export interface Layout {
  width: number;
  height: number;
  headings: VNode[];
  boxes: Box[];
  paths: Path[];
}

const HEADING = { size: 11, weight: 500 };
const TOP = 26;
const MARGIN = 3;
const LEAST = { label: 112, card: 104, outcome: 80, cloud: 160, gap: 40 };

/** The width below which the picture would have to be scaled down. */
export function leastWidth({ layers, photo }: Payload, view: Traits["view"]): number {
  if (photo) return 80 * (layers[0]?.length ?? 0);
  const hidden = layers.length - 2;
  if (view === "clouds") return (hidden + 1) * LEAST.cloud + hidden * LEAST.gap;
  return LEAST.label + hidden * LEAST.card + LEAST.outcome + (hidden + 1) * LEAST.gap;
}

/** Give each column what it wants, less an even part of what does not fit. */
function graphWidths({ layers }: Payload, width: number): number[] {
  const last = layers.length - 1;
  const ranges = layers.map((nodes, depth): [number, number] => {
    const [measure, least, most] =
      depth === 0
        ? [labelWidth, LEAST.label, 230]
        : depth === last
          ? [outcomeWidth, LEAST.outcome, 150]
          : [cardWidth, LEAST.card, 200];
    const wanted = Math.min(most, Math.max(...nodes.map(measure), depth ? 84 : 50));
    return [depth === last ? wanted : Math.min(least, wanted), wanted];
  });
  const total = (end: 0 | 1) => ranges.reduce((sum, range) => sum + range[end], 0);
  const spare = width - total(0) - last * (last > 2 ? 50 : 80);
  const given = Math.max(0, Math.min(1, spare / Math.max(1, total(1) - total(0))));
  return ranges.map(([least, wanted]) => least + given * (wanted - least));
}

function graphShape(node: GraphNode, depth: number, peers: number, width: number): Shape {
  if (depth === 0) return labelShape(node, width);
  if (node.kind !== "argument") return boxShape(node, width);
  return cardShape(node, width, peers <= 5 ? 4 : peers <= 7 ? 2 : peers <= 10 ? 1 : 0);
}

export function arrange(
  payload: Payload,
  view: Traits["view"],
  stop: number,
  available: number,
): Layout {
  const clouds = view === "clouds";
  const width = Math.max(available, leastWidth(payload, view));
  const layers = payload.layers.slice(clouds ? 1 : 0);
  const cloudWidth = Math.min(300, (width - (layers.length - 1) * 56) / layers.length - MARGIN);
  const widths = clouds ? layers.map(() => cloudWidth) : graphWidths(payload, width - 2 * MARGIN);
  const free = width - 2 * MARGIN - widths.reduce((sum, each) => sum + each, 0);
  const gap = Math.min(220, free / Math.max(1, layers.length - 1));

  let x = MARGIN + (free - gap * (layers.length - 1)) / 2;
  const columns = layers.map((nodes, depth) => {
    const [left, room] = [x, widths[depth] ?? 0];
    x += room + gap;
    const boxes = nodes.map((node): Box => {
      const shape = !clouds
        ? graphShape(node, depth, nodes.length, room)
        : node.cloud
          ? nodeCloud(node, node.cloud, room)
          : boxShape(node, room);
      return { ...shape, x: left, y: 0, title: node.title, node };
    });
    if (clouds && depth > 0 && depth === layers.length - 1) {
      const { title = "" } = payload.featureCloud;
      boxes.push({ ...featureCloud(payload.featureCloud, room), x: left, y: 0, title });
    }
    const words = shorten(payload.headings[depth + (clouds ? 1 : 0)] ?? "", room + 30, HEADING);
    const [at, anchor] = clouds || depth ? [room / 2, "middle"] : [room - 11, "end"];
    const style = { "text-anchor": anchor, class: "sparx-muted" };
    return { heading: text(words, left + at, 13, HEADING, style), boxes };
  });

  const filled = (boxes: Box[]) => boxes.reduce((sum, box) => sum + box.height, 0);
  const inner = Math.max(250, ...columns.map(({ boxes }) => filled(boxes) + 8 * boxes.length));
  for (const { boxes } of columns) {
    const spacing = Math.min(44, (inner - filled(boxes)) / boxes.length);
    let y = TOP + (inner - filled(boxes) - spacing * (boxes.length - 1)) / 2;
    for (const box of boxes) {
      box.y = y;
      y += box.height + spacing;
    }
  }
  const boxes = columns.flatMap((column) => column.boxes);
  const paths = route(
    payload.links.filter((link) => link.stop <= stop),
    boxes,
  );
  return {
    width,
    height: TOP + inner + MARGIN,
    headings: columns.map((c) => c.heading),
    boxes,
    paths,
  };
}
