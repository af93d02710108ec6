/** Links as curves that fan out along the sides of their boxes. */

import type { LinkPayload } from "../protocol";
import type { Box } from "./columns";
import { side, tone } from "./shapes";

interface Span {
  link: LinkPayload;
  from: Box;
  to: Box;
  lane?: Box;
  stroke: number;
  start: number;
  end: number;
}

/** The length of the end that shows whether a link supports. */
const TIP = 8;
const WIDEST_EFFECT = 14;
const middle = (box: Box) => box.y + box.height / 2;

/** The room between the ends of two links that show their effects. */
const END_SPACE = 9;
const effectStroke = (link: LinkPayload) => Math.max(1, WIDEST_EFFECT * link.width);

/** The height that a box needs for the ends of these links to lie apart. */
export const endsHeight = (links: LinkPayload[]) =>
  links.reduce((sum, link) => sum + effectStroke(link) + END_SPACE, 16);

/** Stack the ends that meet a box in the order of their other ends, so they do not cross there. */
function fan(spans: Span[], box: Box, end: "start" | "end", flow: boolean): void {
  const other = end === "start" ? "to" : "from";
  spans.sort((a, b) => middle(a.lane ?? a[other]) - middle(b.lane ?? b[other]));
  const space = flow ? 0 : end === "end" && spans[0]?.link.state ? END_SPACE : 2;
  const total = spans.reduce((sum, span) => sum + span.stroke + space, 0);
  const fromDot = box.node?.kind === "feature" && !flow && !spans[0]?.link.state;
  const room = fromDot ? 0 : box.height - (flow || end === "start" ? 8 : 16);
  const squeeze = Math.min(1, room / total);
  let y = middle(box) - (total * squeeze) / 2;
  for (const span of spans) {
    span[end] = y + ((span.stroke + space) * squeeze) / 2;
    y += (span.stroke + space) * squeeze;
  }
}

export interface Path {
  link: LinkPayload;
  d: string;
  stroke: number;
  /** Whether it is coloured by what it does to the verdict, and not to its own target. */
  flow?: boolean;
  /** Gives the point at a share of its first curve, or the middle of its level stretch. */
  at?: (share: number) => [number, number];
}

/** A support ends in an arrow and an attack in a bar. One that is defeated is crossed out. */
function EffectLink({ link, d, stroke, at, dim }: Path & { dim: boolean }) {
  const [[x, y], [middleX, middleY]] = [at?.(1) ?? [0, 0], at?.(0.5) ?? [0, 0]];
  const half = stroke / 2 + 3;
  const tip = link.supports
    ? `M${x},${y - half}l${TIP},${half}l${-TIP},${half}z`
    : `M${x + 2},${y - half}h3.5v${2 * half}h-3.5z`;
  return (
    <g class={`sparx-link sparx-effect ${side(link.supports)}${dim ? " sparx-dim" : ""}`}>
      <title>{link.title}</title>
      <g opacity={link.state === "full" ? 0.78 : 0.32}>
        <path d={d} stroke-width={stroke} />
        {link.supports !== null && <path class="sparx-tip" d={tip} />}
      </g>
      {link.state === "defeated" && (
        <g transform={`translate(${middleX},${middleY})`} stroke-width={1.4}>
          <circle r={8} />
          <path d="M-3,-3l6,6m0,-6l-6,6" />
        </g>
      )}
    </g>
  );
}

export function LinkPath(path: Path & { dim: boolean }) {
  const { link, d, stroke, flow, dim } = path;
  if (link.state) return <EffectLink {...path} />;
  return (
    <path
      class={`sparx-link ${(flow ? tone : side)(link.supports)}${dim ? " sparx-dim" : ""}`}
      d={d}
      stroke-width={stroke}
      stroke-opacity={flow ? 0.42 : 0.5 + 0.4 * link.width}
      stroke-dasharray={flow || link.supports ? undefined : `${4 + stroke} ${2 + stroke / 5}`}
    >
      <title>{link.title}</title>
    </path>
  );
}

/**
 * With a `flow`, which gives each link's thickness, the lines are flows and lie side by side.
 * A link that has a box among the `lanes` runs level through it, on its way past a column.
 */
export function route(
  links: LinkPayload[],
  all: Box[],
  flow?: (link: LinkPayload) => number,
  lanes?: Map<LinkPayload, Box>,
): Path[] {
  const boxes = new Map(all.map((box) => [box.node?.id, box]));
  const widest = links.length > 60 ? 3.5 : 6.5;
  const spans = links.flatMap((link): Span[] => {
    const [from, to] = [boxes.get(link.source), boxes.get(link.target)];
    const stroke = link.state
      ? effectStroke(link)
      : Math.max(0.8, flow?.(link) ?? widest * link.width);
    return from && to ? [{ link, from, to, lane: lanes?.get(link), stroke, start: 0, end: 0 }] : [];
  });
  for (const box of boxes.values()) {
    const leaving = spans.filter((span) => span.from === box);
    const arriving = spans.filter((span) => span.to === box);
    fan(leaving, box, "start", !!flow);
    fan(arriving, box, "end", !!flow);
  }
  return spans.map(({ link, from, to, lane, stroke, start, end }) => {
    // Steep links that all bent in the middle of the gap would hide each other there.
    const bend = link.state && Math.abs(end - start) > 90 ? 0.3 : 0.5;
    const curve = (left: number, start: number, right: number, end: number) =>
      `C${left + bend * (right - left)},${start} ${right - bend * (right - left)},${end} ${right},${end}`;
    const left = from.x + from.width;
    const right = to.x - (link.state && link.supports !== null ? TIP : 0);
    const way = lane
      ? `${curve(left, start, lane.x, middle(lane))}h${lane.width}${curve(lane.x + lane.width, middle(lane), right, end)}`
      : curve(left, start, right, end);
    const at = (t: number): [number, number] =>
      lane
        ? [lane.x + lane.width / 2, middle(lane)]
        : [
            left + (3 * t * (1 - t) * (bend * (1 - t) + (1 - bend) * t) + t ** 3) * (right - left),
            start + t * t * (3 - 2 * t) * (end - start),
          ];
    return { link, stroke, d: `M${left},${start}${way}`, flow: !!flow, at };
  });
}
