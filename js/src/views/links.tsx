/** Links as curves that fan out along the sides of their boxes. */

import type { Link } from "../protocol";
import type { Box } from "./columns";
import { side } from "./shapes";

interface Span {
  link: Link;
  from: Box;
  to: Box;
  stroke: number;
  start: number;
  end: number;
}

const middle = (box: Box) => box.y + box.height / 2;

/** Stack the ends that meet a box in the order of their other ends, so they do not cross there. */
function fan(spans: Span[], box: Box, end: "start" | "end"): void {
  const other = end === "start" ? "to" : "from";
  spans.sort((a, b) => middle(a[other]) - middle(b[other]));
  const total = spans.reduce((sum, span) => sum + span.stroke + 2, 0);
  const room = box.node?.kind === "feature" ? 0 : box.height - 16;
  const squeeze = Math.min(1, room / total);
  let y = middle(box) - (total * squeeze) / 2;
  for (const span of spans) {
    span[end] = y + ((span.stroke + 2) * squeeze) / 2;
    y += (span.stroke + 2) * squeeze;
  }
}

export interface Path {
  link: Link;
  d: string;
  stroke: number;
}

export function LinkPath({ link, d, stroke, dim }: Path & { dim: boolean }) {
  return (
    <path
      class={`sparx-link ${side(link.supports)}${dim ? " sparx-dim" : ""}`}
      d={d}
      stroke-width={stroke}
      stroke-opacity={0.5 + 0.4 * link.width}
      stroke-dasharray={link.supports ? undefined : `${4 + stroke} ${2 + stroke / 5}`}
    >
      <title>{link.title}</title>
    </path>
  );
}

export function route(links: Link[], all: Box[]): Path[] {
  const boxes = new Map(all.map((box) => [box.node?.id, box]));
  const widest = links.length > 60 ? 3.5 : 6.5;
  const spans = links.flatMap((link): Span[] => {
    const [from, to] = [boxes.get(link.source), boxes.get(link.target)];
    const stroke = Math.max(0.8, widest * link.width);
    return from && to ? [{ link, from, to, stroke, start: 0, end: 0 }] : [];
  });
  for (const box of boxes.values()) {
    fan(
      spans.filter((span) => span.from === box),
      box,
      "start",
    );
    fan(
      spans.filter((span) => span.to === box),
      box,
      "end",
    );
  }
  return spans.map(({ link, from, to, stroke, start, end }) => {
    const [left, right] = [from.x + from.width, to.x];
    const bend = (left + right) / 2;
    return { link, stroke, d: `M${left},${start}C${bend},${start} ${bend},${end} ${right},${end}` };
  });
}
