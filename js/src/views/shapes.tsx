/** How each kind of node looks in the graph view. */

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
const DRIVER: Font = { size: 11.5 };
const NAME: Font = { size: 13, weight: 600 };
const LINE = 15;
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

export function labelWidth(node: GraphNode): number {
  return widthOf(node.label, { ...LABEL, emphasis: node.emphasis }) + 14;
}

export function cardWidth(node: GraphNode): number {
  const lines = node.drivers?.length ? node.drivers.map((driver) => driver.text) : [node.label];
  lines.push(`${node.id}    ${node.value}`);
  return Math.max(...lines.map((line) => widthOf(line, DRIVER))) + 2 * PAD + 14;
}

/** A feature: its label, flush against the dot that its links start from. */
export function labelShape(node: GraphNode, width: number): Shape {
  const font = { ...LABEL, emphasis: node.emphasis };
  const lines = wrap(node.label, width - 13, font);
  const height = lines.length * LINE + 8;
  const parts = lines.map((line, row) => {
    const [name, value] = emphasised(line, font);
    const spans = [
      name,
      <tspan font-weight={BOLD} class="sparx-ink">
        {value}
      </tspan>,
    ];
    const tone = node.kind === "others" || node.emphasis ? "sparx-muted" : "sparx-ink";
    return text(spans, width - 11, 16 + row * LINE, font, { "text-anchor": "end", class: tone });
  });
  const dot = <circle class="sparx-dot" cx={width - 3} cy={height / 2} r={3} />;
  return { width, height, content: [frame(width, height, "sparx-bare"), ...parts, dot] };
}

/** An argument's id on the left and its strength on the right. */
export function cardHead(node: GraphNode, width: number): VNode[] {
  const font = { size: 11, weight: 700 };
  const badge = Math.max(18, widthOf(node.id, font) + 9);
  const room = width - badge - 2 * PAD - 2;
  const size = Math.min(DRIVER.size, (DRIVER.size * room) / widthOf(node.value || " ", DRIVER));
  return [
    <rect class="sparx-badge" x={PAD - 1} y={6} width={badge} height={18} rx={6} />,
    text(node.id, PAD - 1 + badge / 2, 19, font, { "text-anchor": "middle" }),
    text(
      node.value ?? "",
      width - PAD,
      19,
      { size },
      { "text-anchor": "end", class: "sparx-muted" },
    ),
  ];
}

/** An argument, with up to `lines` lines on what drives it. */
export function cardShape(node: GraphNode, width: number, lines: number): Shape {
  const parts = cardHead(node, width);
  const drivers = node.drivers ?? [];
  let y = 24;
  const write = (content: string, x: number, most: number) => {
    for (const line of wrap(content, width - x - PAD + 2, DRIVER, most)) {
      y += 14.5;
      parts.push(text(line, x, y, DRIVER));
    }
  };
  for (const driver of drivers.slice(0, lines)) {
    const sign = driver.supports ? "+" : "−";
    const font = { size: 12, weight: 700 };
    parts.push(text(sign, PAD, y + 14.5, font, { class: side(driver.supports) }));
    write(driver.text, PAD + 12, lines > 2 ? 2 : 1);
  }
  if (!drivers.length && lines) write(node.label, PAD, lines);
  const height = y + (lines ? 9 : 6);
  return { width, height, content: [frame(width, height), ...parts] };
}

export function outcomeWidth(node: GraphNode): number {
  const value = widthOf(node.value ?? "", { size: 17, weight: 700 });
  return Math.max(value, Math.min(widthOf(node.label, NAME), 84), 56) + 2 * PAD + 2;
}

/** The outcome, or the lump of a layer's minor arguments. */
export function boxShape(node: GraphNode, width: number): Shape {
  const font = node.kind === "outcome" ? NAME : DRIVER;
  const middle = { "text-anchor": "middle" };
  const lines = wrap(node.label, width - 2 * PAD, font, 3);
  const parts = lines.map((line, row) => text(line, width / 2, 24 + row * 16, font, middle));
  let height = lines.length * 16 + 23;
  if (node.value) {
    parts.push(text(node.value, width / 2, height + 6, { size: 17, weight: 700 }, middle));
    height += 21;
  }
  return { width, height, content: [frame(width, height, `sparx-${node.kind}`), ...parts] };
}
