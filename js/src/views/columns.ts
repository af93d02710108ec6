/** Turn the layers into columns of boxes that fit a given width. */

import type { VNode } from "preact";
import type { GraphNode, LinkPayload, Picture, Traits } from "../protocol";
import { featureCloud, nodeCloud, smallCloud } from "./cloud";
import { groupClouds } from "./cloud_grid";
import { type Path, route } from "./links";
import {
  boxShape,
  cardShape,
  cardWidth,
  effectsWidth,
  HEADING,
  labelShape,
  labelWidth,
  outcomeWidth,
  PAD,
  paragraph,
  type Shape,
  thumbnail,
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

const MARGIN = 3;
const LEAST = { label: 104, card: 96, outcome: 80, cloud: 150, gap: 30 };

/** The width below which the picture has to be scrolled. Its text is never scaled down. */
export function leastWidth({ layers, photo, sides }: Columns, view: Traits["view"]): number {
  if (photo) return 70 * (layers[0]?.length ?? 0);
  const hidden = layers.length - 2;
  if (sides) return 480;
  if (view === "clouds") return (hidden + 1) * LEAST.cloud + hidden * LEAST.gap;
  const ends = (layers.at(-1) ?? []).map((node) =>
    node.kind === "outcome" ? outcomeWidth(node) : LEAST.card,
  );
  const outcome = Math.max(LEAST.outcome, ...ends);
  const first = LEAST.label + effectsWidth(layers[0] ?? []);
  return first + hidden * LEAST.card + outcome + (hidden + 1) * LEAST.gap;
}

/** Give each column what it wants, less an even part of what does not fit. */
function graphWidths({ layers }: Columns, width: number): number[] {
  const last = layers.length - 1;
  const ranges = layers.map((nodes, depth): [number, number] => {
    const [measure, least, most] =
      depth === 0
        ? [labelWidth, LEAST.label, 230]
        : nodes[0]?.kind === "outcome"
          ? [outcomeWidth, LEAST.outcome, 150]
          : [cardWidth, LEAST.card, last > 2 ? 190 : 270];
    const wanted = Math.min(most, Math.max(...nodes.map(measure), depth ? 84 : 66));
    const more = depth ? 0 : effectsWidth(nodes);
    return [
      more + (nodes[0]?.kind === "outcome" ? wanted : Math.min(least, wanted)),
      more + wanted,
    ];
  });
  const total = (end: 0 | 1) => ranges.reduce((sum, range) => sum + range[end], 0);
  const spare = width - total(0) - last * (last > 2 ? 42 : 70);
  const given = Math.max(0, Math.min(1, spare / Math.max(1, total(1) - total(0))));
  return ranges.map(([least, wanted]) => least + given * (wanted - least));
}

function graphShape(node: GraphNode, depth: number, peers: GraphNode[], width: number): Shape {
  if (depth === 0) return labelShape(node, width, effectsWidth(peers));
  if (node.kind !== "argument") return boxShape(node, width);
  if (node.picture)
    return cardShape(node, width, thumbnail(node.picture, peers.length > 4 ? 42 : 56));
  return cardShape(node, width, smallCloud(node, width - 2 * PAD));
}

/** For each link that passes a column, a level way between its cards, near the straight line. */
function lanes(links: LinkPayload[], columns: Box[][]): Map<LinkPayload, Box> {
  const places = new Map(
    columns.flatMap((boxes, depth) => boxes.map((box) => [box.node?.id, { box, depth }] as const)),
  );
  const found = new Map<LinkPayload, Box>();
  for (const link of links) {
    const [from, to] = [places.get(link.source), places.get(link.target)];
    const passed = from && to ? columns.slice(from.depth + 1, to.depth).flat() : [];
    const [first, last] = [passed[0], passed.at(-1)];
    if (!(from && to && first && last)) continue;
    const wanted = (from.box.y + to.box.y) / 2 + (from.box.height + to.box.height) / 4;
    const taken = [
      ...passed,
      ...[...found.values()].filter(
        ({ x, width }) => x < last.x + last.width && first.x < x + width,
      ),
    ];
    const free = taken
      .flatMap(({ y, height }) => [y - 9, y + height + 9])
      .filter((at) => passed.every(({ y, height }) => at < y - 3 || at > y + height + 3))
      .filter((at) => taken.every(({ y, height }) => height > 0 || Math.abs(at - y) > 8));
    const y = free.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted))[0] ?? wanted;
    found.set(link, {
      x: first.x,
      y,
      width: last.x + last.width - first.x,
      height: 0,
      title: "",
      content: [],
    });
  }
  return found;
}

/** What `arrange` needs of a picture. */
export type Columns = Pick<Picture, "layers" | "links" | "headings"> & Partial<Picture>;

/** ``figures`` is the heading of the numbers beside the features. */
export function arrange(
  picture: Columns,
  view: Traits["view"],
  shown: (link: LinkPayload) => boolean,
  available: number,
  figures = "",
  reasons?: Picture,
): Layout {
  const clouds = view === "clouds";
  const width = Math.max(available, leastWidth(picture, view));
  const layers = picture.layers.slice(clouds ? 1 : 0);
  const cloudWidth = Math.min(300, (width - (layers.length - 1) * 56) / layers.length - MARGIN);
  const widths = clouds ? layers.map(() => cloudWidth) : graphWidths(picture, width - 2 * MARGIN);
  const free = width - 2 * MARGIN - widths.reduce((sum, each) => sum + each, 0);
  const gap = Math.min(220, free / Math.max(1, layers.length - 1));

  const groups = clouds ? groupClouds(reasons, width) : { height: 0, headings: [], boxes: [] };
  const top = groups.height;
  let x = MARGIN + (free - gap * (layers.length - 1)) / 2;
  const columns = layers.map((nodes, depth) => {
    const [left, room] = [x, widths[depth] ?? 0];
    x += room + gap;
    const boxes = nodes.map((node): Box => {
      const shape = !clouds
        ? graphShape(node, depth, nodes, room)
        : node.cloud
          ? nodeCloud(node, node.cloud, room)
          : boxShape(node, room);
      return { ...shape, x: left, y: 0, title: node.title, node };
    });
    const cloud = picture.featureCloud;
    if (clouds && cloud && depth > 0 && depth === layers.length - 1) {
      boxes.push({
        ...featureCloud(cloud, !!reasons, room),
        x: left,
        y: 0,
        title: cloud.title ?? "",
      });
    }
    const words = picture.headings[depth + (clouds ? 1 : 0)] ?? "";
    const [at, anchor] = clouds || depth ? [room / 2, "middle"] : [room - 11, "end"];
    const style = { "text-anchor": anchor, class: "sparx-muted" };
    const effects = clouds || depth ? 0 : effectsWidth(nodes);
    const heading = paragraph(
      words,
      [left + at, top + 2, room + (depth ? 16 : -11)],
      HEADING,
      style,
    );
    if (effects) {
      const net = [left + 1, top + 2, room - heading.width - 20] as [number, number, number];
      const more = paragraph(figures, net, HEADING, { class: "sparx-muted" });
      heading.content.push(...more.content);
      heading.height = Math.max(heading.height, more.height);
    }
    return { heading, boxes };
  });

  const filled = (boxes: Box[]) => boxes.reduce((sum, box) => sum + box.height, 0);
  const first = top + 12 + Math.max(...columns.map(({ heading }) => heading.height));
  const inner = Math.max(250, ...columns.map(({ boxes }) => filled(boxes) + 8 * boxes.length));
  for (const { boxes } of columns) {
    const spacing = Math.min(44, (inner - filled(boxes)) / boxes.length);
    let y = first + (inner - filled(boxes) - spacing * (boxes.length - 1)) / 2;
    for (const box of boxes) {
      box.y = y;
      y += box.height + spacing;
    }
  }
  const boxes = [...groups.boxes, ...columns.flatMap((column) => column.boxes)];
  const links = picture.links.filter(shown);
  const paths = route(
    links,
    boxes,
    undefined,
    lanes(
      links,
      columns.map((column) => column.boxes),
    ),
  );
  return {
    width,
    height: first + inner + MARGIN,
    headings: [...groups.headings, ...columns.flatMap(({ heading }) => heading.content)],
    boxes,
    paths,
  };
}
