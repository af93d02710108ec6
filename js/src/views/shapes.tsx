/** Text and frames, and how each kind of node looks in the graph view. */

import type { ComponentChildren, ComponentProps, VNode } from "preact";
import type { GraphNode } from "../protocol";
import { BOLD, emphasised, type Font, widthOf, wrap } from "../text";

/** Something drawn with its top left corner at the origin. */
export interface Shape {
  width: number;
  height: number;
  content: VNode[];
}

const LABEL: Font = { size: 12.5 };
export const SMALL: Font = { size: 11 };
const NET: Font = { size: 11.5, weight: 700 };
const NAME: Font = { size: 13, weight: 600 };
export const HEADING: Font = { size: 11, weight: 500 };
export const PAD = 8;

export function side(supports: boolean | null): string {
  return supports === null ? "sparx-neither" : supports ? "sparx-support" : "sparx-attack";
}

export function text(
  words: ComponentChildren,
  x: number,
  y: number,
  font: Font,
  style: ComponentProps<"text"> = {},
): VNode {
  return (
    <text x={x} y={y} font-size={font.size} font-weight={font.weight ?? 400} {...style}>
      {words}
    </text>
  );
}

export function frame(width: number, height: number, kind = ""): VNode {
  return <rect class={`sparx-frame ${kind}`} width={width} height={height} rx={9} />;
}

/** The colour of what is for the verdict, against it, or neither. */
export function tone(supports: boolean | null | undefined): string {
  return supports ? "sparx-for" : supports === false ? "sparx-against" : "sparx-neither";
}

/** Wrapped text whose first line's box starts at `top`. Its `height` is that of all the lines. */
export function paragraph(
  words: string,
  [x, top, room]: [number, number, number],
  font: Font,
  style: ComponentProps<"text"> = {},
): Shape {
  const lines = words ? wrap(words, room, font) : [];
  const leading = font.size * 1.22;
  const content = lines.map((line, row) => {
    const [plain, bold] = emphasised(line, font);
    const end = (
      <tspan font-weight={BOLD} class="sparx-ink">
        {bold}
      </tspan>
    );
    return text(bold ? [plain, end] : line, x, top + (row + 0.78) * leading, font, style);
  });
  const width = Math.max(0, ...lines.map((line) => widthOf(line, font)));
  return { width, height: lines.length * leading, content };
}

/** A small heat map, in a square. */
export function thumbnail(href: string, side: number): Shape {
  const content = [<image class="sparx-pixels" href={href} width={side} height={side} />];
  return { width: side, height: side, content };
}

export function placed(shape: Shape, x: number, y: number): VNode {
  return <g transform={`translate(${x},${y})`}>{shape.content}</g>;
}

/** The room that the features of a graph need for their net effects. */
export function effectsWidth(nodes: GraphNode[]): number {
  return Math.max(0, ...nodes.map(({ effect }) => (effect ? widthOf(effect.amount, NET) + 16 : 0)));
}

export function labelWidth(node: GraphNode): number {
  return widthOf(node.label, { ...LABEL, emphasis: node.emphasis }) + 14;
}

export function cardWidth(node: GraphNode): number {
  const words = (node.cloud?.words ?? []).flatMap(({ onCard, text }) =>
    onCard ? [`+ ${text}`] : [],
  );
  const lines = [
    node.label,
    `${node.badge ?? node.id}    ${node.value}`,
    node.effect?.amount ?? "",
    node.remark ?? "",
  ];
  return Math.max(...[...lines, ...words].map((line) => widthOf(line, NET))) + 2 * PAD + 4;
}

/** A feature: its net effect, and its label flush against the dot that its links start from. */
export function labelShape(node: GraphNode, width: number, effects: number): Shape {
  const shade = node.kind === "others" || node.emphasis ? "sparx-muted" : "sparx-ink";
  const font = { ...LABEL, emphasis: node.emphasis };
  const style = { "text-anchor": "end", class: shade };
  const label = paragraph(node.label, [width - 11, 4, width - 13 - effects], font, style);
  const [height, { effect }] = [label.height + 8, node];
  const dot = <circle class="sparx-dot" cx={width - 3} cy={height / 2} r={3} />;
  const content = [frame(width, height, "sparx-bare"), ...label.content, dot];
  if (effect) {
    const [kind, length] = [tone(effect.supports), (effects - 8) * effect.size];
    content.push(
      <rect class={`sparx-bar ${kind}`} x={1} y={height / 2 + 6} width={length} height={4} />,
      text(effect.amount, 1, height / 2 + 3, NET, { class: kind }),
    );
  }
  return { width, height, content };
}

/** An argument's id on the left, and its strength on the right or below. */
export function cardHead(node: GraphNode, width: number): Shape {
  const font = { size: 11, weight: 700 };
  const id = node.badge ?? node.id;
  const badge = id ? Math.max(18, widthOf(id, font) + 9) : 0;
  const below = widthOf(node.value ?? "", SMALL) > width - badge - 2 * PAD - 2 ? 18 : 0;
  const style = { "text-anchor": "end", class: "sparx-muted" };
  const value = paragraph(
    node.value ?? "",
    [width - PAD, 8 + below, width - 2 * PAD],
    SMALL,
    style,
  );
  const content = [
    <rect class="sparx-badge" x={PAD - 1} y={6} width={badge} height={18} rx={6} />,
    text(id, PAD - 1 + badge / 2, 19, font, { "text-anchor": "middle" }),
    ...value.content,
  ];
  return { width, height: Math.max(27, 11 + below + value.height), content };
}

/** An argument: its name, its `cloud` where there is room for one, and its net effect. */
export function cardShape(node: GraphNode, width: number, cloud?: Shape): Shape {
  const [head, room] = [cardHead(node, width), width - 2 * PAD + 2];
  // A picture goes beside the name where there is room for both.
  const left = node.picture && cloud && room > 130 ? cloud.width + 6 : 0;
  const name = paragraph(node.label, [PAD + left, head.height, room - left], {
    size: 11.5,
    weight: BOLD,
  });
  const parts = [...head.content, ...name.content];
  let y = head.height + name.height + 3;
  if (cloud && left) {
    parts.push(placed(cloud, PAD, head.height));
    y = Math.max(y, head.height + cloud.height + 3);
  } else if (cloud?.height) {
    parts.push(<g class="sparx-lesser">{placed(cloud, PAD, y)}</g>);
    y += cloud.height + 4;
  }
  const style = { class: tone(node.effect?.supports) };
  const net = paragraph(node.effect?.amount ?? "", [PAD, y, room], NET, style);
  // A short remark shares the line of the net effect.
  const beside = net.height > 0 && net.width + widthOf(node.remark ?? "", SMALL) + 8 < room;
  const remark = paragraph(
    node.remark ?? "",
    beside ? [width - PAD, y + 0.5, room] : [PAD, y + net.height, room],
    SMALL,
    { class: "sparx-muted", "text-anchor": beside ? "end" : "start" },
  );
  const height = y + net.height + (beside ? 0 : remark.height) + 6;
  const content = [frame(width, height), ...parts, ...net.content, ...remark.content];
  return { width, height, content };
}

export function outcomeWidth(node: GraphNode): number {
  const value = widthOf(node.value ?? "", { size: 17, weight: 700 });
  const word = Math.max(...node.label.split(" ").map((each) => widthOf(each, NAME)));
  const label = Math.max(Math.min(widthOf(node.label, NAME), 84), Math.min(word, 120));
  return Math.max(value, label, widthOf(node.remark ?? "", SMALL), 56) + 2 * PAD + 2;
}

/** The outcome, or the lump of a layer's minor arguments. It is at least `least` high. */
export function boxShape(node: GraphNode, width: number, least = 0): Shape {
  const font = node.kind === "outcome" ? NAME : SMALL;
  const middle = { "text-anchor": "middle" };
  const lines = wrap(node.label, width - 2 * PAD, font);
  const parts = lines.map((line, row) => text(line, width / 2, 24 + row * 16, font, middle));
  let height = lines.length * 16 + 23;
  if (node.value) {
    parts.push(text(node.value, width / 2, height + 6, { size: 17, weight: 700 }, middle));
    height += 21;
  }
  const small = node.kind === "outcome" ? node.remark : node.effect?.amount;
  const below = paragraph(small ?? "", [width / 2, height - 9, width - 6], SMALL, middle);
  parts.push(...below.content);
  height += below.height;
  const full = Math.max(height, least);
  const words = placed({ width, height, content: parts }, 0, (full - height) / 2);
  return { width, height: full, content: [frame(width, full, `sparx-${node.kind}`), words] };
}
