/** Word clouds side by side, in rows under a heading. */

import type { GraphNode, Picture } from "../protocol";
import { checklistShape } from "./card";
import { nodeCloud } from "./cloud";
import type { Box, Layout } from "./columns";
import { HEADING, paragraph } from "./shapes";

const MARGIN = 3;
const SPACING = 12;
const NARROWEST = 270;

export type Grid = Omit<Layout, "width" | "paths">;

/** Return the clouds of some nodes, from the height `top` down. */
function grid(nodes: GraphNode[], title: string, width: number, top: number): Grid {
  if (!nodes.length) return { height: top, headings: [], boxes: [] };
  const fitting = Math.max(1, Math.floor((width + SPACING) / (NARROWEST + SPACING)));
  // Rows of equal length leave the clouds most room.
  const across = Math.ceil(nodes.length / Math.ceil(nodes.length / fitting));
  const room = Math.min(420, (width - 2 * MARGIN + SPACING) / across - SPACING);
  const heading = paragraph(title, [MARGIN, top + 2, width], HEADING, { class: "sparx-muted" });
  const boxes: Box[] = [];
  const bottom = () => Math.max(top + heading.height, ...boxes.map((box) => box.y + box.height));
  let y = 0;
  for (const [index, node] of nodes.entries()) {
    if (index % across === 0) y = bottom() + 10;
    const shape = node.card
      ? checklistShape(node, node.card, room, true)
      : nodeCloud(node, node.cloud ?? { words: [], rest: "" }, room);
    const x = MARGIN + (index % across) * (room + SPACING);
    boxes.push({ ...shape, x, y, title: node.title, node });
  }
  return { height: bottom() + 18, headings: heading.content, boxes };
}

/** The clouds of the model's own groups of neurons. A rule has none, since its name says it all. */
export function groupClouds(reasons: Picture | undefined, width: number, top = 0): Grid {
  const groups = reasons?.layers.flat().filter(({ kind }) => kind === "group") ?? [];
  return grid(groups, reasons?.headings[0] ?? "", width, top);
}

/** The clouds of each layer of a debate in effects, and then those of any groups. */
export function arrangeClouds(
  picture: Picture,
  reasons: Picture | undefined,
  width: number,
): Layout {
  const grids: Grid[] = [];
  const top = () => grids.at(-1)?.height ?? 0;
  for (const [layer, nodes] of picture.layers.entries()) {
    const cards = nodes.filter(({ card }) => card);
    grids.push(grid(cards, picture.headings[layer] ?? "", width, top()));
  }
  grids.push(groupClouds(reasons, width, top()));
  const [headings, boxes] = [grids.flatMap((g) => g.headings), grids.flatMap((g) => g.boxes)];
  return { width, height: top(), headings, boxes, paths: [] };
}
