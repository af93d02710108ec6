/** The first view: ranked reasons with bars, the rules or groups that they flow through, and the verdict. */

import type { VNode } from "preact";
import type { GraphNode, LinkPayload, Picture, SidesPayload } from "../protocol";
import { BOLD, widthOf, wrap } from "../text";
import { nodeCloud, smallCloud } from "./cloud";
import type { Box, Layout } from "./columns";
import { route } from "./links";
import {
  frame,
  HEADING,
  PAD,
  paragraph,
  placed,
  type Shape,
  SMALL,
  text,
  thumbnail,
  tone,
} from "./shapes";

const LABEL = { size: 13 };
const AMOUNT = { size: 12.5, weight: 700 };
const SIDE = { size: 12.5, weight: 700 };
const NAME = { size: 12.5, weight: BOLD };
const VALUE = { size: 21, weight: 700 };
const [MARGIN, BAR, THICKEST, STUB] = [3, 16, 15, 12];
const PICTURE = 56;
const NOTHING: Shape = { width: 0, height: 0, content: [] };
const MUTED = { class: "sparx-muted" };

const clamp = (least: number, value: number, most: number) =>
  Math.max(least, Math.min(most, value));
const widest = (nodes: GraphNode[], measure: (node: GraphNode) => number) =>
  Math.max(0, ...nodes.map(measure));
/** The remainder has no bar, so that it is not taken for one reason. */
const sizeOf = ({ effect, kind }: GraphNode) => (kind === "feature" ? (effect?.size ?? 0) : 0);
const indent = ({ picture }: GraphNode) => (picture ? 32 : 0);
const labelFont = ({ emphasis }: GraphNode) => ({ ...LABEL, emphasis });

/** Where a row's parts are, from its left edge. A bar of size 1 is `unit` long. */
interface Columns {
  label: number;
  axis: number;
  unit: number;
  width: number;
}

/** Bars leave one axis in both directions, and each has its number on the other side of it. */
function columnsFor(rows: GraphNode[], room: number): Columns {
  const [against, towards] = [true, false].map((side) =>
    rows.filter(({ effect }) => (effect?.supports === false) === side),
  ) as [GraphNode[], GraphNode[]];
  const number = ({ effect }: GraphNode) => widthOf(effect?.amount ?? "", AMOUNT) + 8;
  const wanted = widest(
    rows,
    (row) =>
      indent(row) + widthOf(row.label, labelFont(row)) + widthOf(` ${row.remark}`, SMALL) + 14,
  );
  const numbers = widest(against, number) + widest(towards, number);
  // Where room is short, the picture scrolls rather than break an ordinary word.
  const spare = Math.max(88, room - STUB - Math.max(numbers + 20, room * 0.38));
  const label = Math.min(wanted, spare);
  const left = (unit: number) => Math.max(unit * widest(against, sizeOf), widest(towards, number));
  const right = (unit: number) => Math.max(unit * widest(towards, sizeOf), widest(against, number));
  let unit = 220;
  while (unit > 20 && label + left(unit) + right(unit) + STUB + 10 > room) unit -= 2;
  const axis = label + left(unit);
  return { label, axis, unit, width: axis + right(unit) + STUB + 10 };
}

function rowShape(row: GraphNode, { axis, unit, width, ...columns }: Columns): Shape {
  const label = columns.label - indent(row);
  const style = row.kind === "others" ? MUTED : {};
  const name = paragraph(row.label, [4, 0, label - 10], labelFont(row), style);
  // The remark follows the label's last line if there is room for it.
  const end = widthOf(wrap(row.label, label - 10, labelFont(row)).at(-1) ?? "", labelFont(row));
  const beside = end + widthOf(` ${row.remark}`, SMALL) + 12 < label;
  const [x, top] = beside ? [end + 10, name.height - 14] : [4, name.height];
  const remark = paragraph(row.remark ?? "", [x, top, label - 10], SMALL, MUTED);
  const words = { ...name, content: [...name.content, ...remark.content] };
  words.height += beside ? 0 : remark.height;
  const height = Math.max(29, words.height + 7);
  const [middle, kind] = [height / 2, tone(row.effect?.supports)];
  const [length, left] = [Math.max(1.5, unit * sizeOf(row)), row.effect?.supports === false];
  const bar = { x: left ? axis - length : axis, y: middle - BAR / 2, width: length, height: BAR };
  const anchor = { "text-anchor": left ? "start" : "end", class: kind };
  const content = [
    frame(width, height, "sparx-bare"),
    placed(words, indent(row), middle - words.height / 2),
    ...(row.picture ? [placed(thumbnail(row.picture, 26), 4, middle - 13)] : []),
    text(row.effect?.amount ?? "", axis + (left ? 6 : -6), middle + 4.5, AMOUNT, anchor),
  ];
  if (row.kind === "feature" && row.effect?.size) {
    content.push(<rect {...bar} class={`sparx-bar ${kind}`} rx={2} />);
    const thickness = Math.max(0.8, THICKEST * sizeOf(row));
    const d = `M${width - STUB},${middle}h${STUB}`;
    content.push(<path class={`sparx-trunk ${kind}`} d={d} stroke-width={thickness} />);
  }
  return { width, height, content };
}

/** The rows under their headings: the side of the strongest first, and the remainder last. */
function reasonsColumn(ranked: GraphNode[], words: SidesPayload, columns: Columns) {
  const sides = new Map<string, GraphNode[]>();
  for (const row of ranked) {
    const supports = row.effect?.supports;
    const plain = row.kind === "others" || (words.attacks && supports === null);
    const title = plain ? words.rest : supports === false ? words.attacks : words.supports;
    sides.set(title, [...(sides.get(title) ?? []), row]);
  }
  const [boxes, headings]: [Box[], VNode[]] = [[], []];
  let y = 0;
  for (const [title, rows] of sides) {
    const unit = y ? "" : words.unit;
    const room = columns.width - STUB - widthOf(` ${unit} `, HEADING) - 16;
    const rest = title === words.rest;
    const style = rest ? MUTED : { class: tone(rows[0]?.effect?.supports) };
    const heading = paragraph(title, [MARGIN + 4, y + 2, room], rest ? HEADING : SIDE, style);
    const end = { ...MUTED, "text-anchor": "end" };
    headings.push(...heading.content, text(unit, columns.width - STUB - 6, y + 14, HEADING, end));
    y += heading.height + 7;
    headings.push(
      <path class="sparx-rule" d={`M${MARGIN + 4},${y - 2}H${columns.width - STUB - 6}`} />,
    );
    for (const node of rows) {
      const shape = rowShape(node, columns);
      boxes.push({ ...shape, x: MARGIN, y, title: node.title, node });
      y += shape.height;
    }
    y += 9;
  }
  return { boxes, headings, height: y - 9 };
}

function groupShape(node: GraphNode, width: number): Shape {
  const [kind, room] = [tone(node.effect?.supports), width - 2 * PAD];
  const picture = node.picture ? thumbnail(node.picture, PICTURE) : NOTHING;
  const left = picture.width && picture.width + 6;
  const name = paragraph(node.label, [PAD + left, 23, room - left], NAME);
  const cloud = node.picture ? NOTHING : smallCloud(node, room);
  const height = 31 + Math.max(picture.height, name.height) + (cloud.height && cloud.height + 2);
  const content = [
    frame(width, height, `sparx-group ${kind}`),
    text(node.id, PAD, 17.5, SMALL, MUTED),
    text(node.effect?.amount ?? "", width - PAD, 18, AMOUNT, { "text-anchor": "end", class: kind }),
    ...name.content,
    placed(picture, PAD, 24),
    <g class="sparx-lesser">{placed(cloud, PAD, name.height + 26)}</g>,
  ];
  return { width, height, content };
}

function ruleShape(node: GraphNode, width: number): Shape {
  const [kind, room] = [tone(node.effect?.supports), width - 2 * PAD];
  const name = paragraph(node.label, [PAD, 24, room], { ...NAME, size: 13.5 });
  const remark = paragraph(node.remark ?? "", [PAD, name.height + 27, room], SMALL, MUTED);
  const height = name.height + remark.height + 35;
  const amount = { "text-anchor": "end", class: kind };
  const content = [
    frame(width, height, `sparx-group ${kind}`),
    text(node.id, PAD, 17.5, SMALL, MUTED),
    text(node.effect?.amount ?? "", width - PAD, 19, { ...AMOUNT, size: 14 }, amount),
    ...name.content,
    ...remark.content,
  ];
  return { width, height, content };
}

function verdictShape(node: GraphNode, width: number): Shape {
  const content: VNode[] = [];
  let y = 10;
  for (const [words, font] of [
    [node.label, NAME],
    [node.value, VALUE],
    [node.remark, SMALL],
  ] as const) {
    const part = paragraph(words ?? "", [width / 2, y, width - 10], font, {
      "text-anchor": "middle",
    });
    content.push(...part.content);
    y += part.height + 2;
  }
  return { width, height: y + 8, content: [frame(width, y + 8, "sparx-outcome"), ...content] };
}

/** The height of the middle of the lines that reach a node, if any do. */
function pull(id: string, sources: Box[], links: LinkPayload[]): number | undefined {
  const own = links.filter(({ target, stop }) => target === id && !stop);
  const pulls = own.flatMap(({ source, width }) =>
    sources
      .filter(({ node }) => node?.id === source)
      .map((from) => [from.y + from.height / 2, width + 1e-3] as const),
  );
  const total = pulls.reduce((sum, [, weight]) => sum + weight, 0);
  return total ? pulls.reduce((sum, [y, weight]) => sum + y * weight, 0) / total : undefined;
}

/** Put each box as near as can be to the height that it wants, in their order, without overlaps. */
function align(wishes: [Box, number][], [top, bottom]: [number, number], gap = 8): void {
  let y = top;
  let below = wishes.reduce((sum, [box]) => sum + box.height + gap, -gap);
  for (const [box, wanted] of wishes) {
    box.y = Math.max(y, Math.min(wanted - box.height / 2, bottom - below));
    y = box.y + box.height + gap;
    below -= box.height + gap;
  }
}

/** The width at which no word of a group's name has to break. */
function cardNeed(groups: GraphNode[]): number {
  const words = groups.flatMap(({ label }) => label.split(/(?<=[\s_/-])|(?<=\p{Ll})(?=\p{Lu})/u));
  const more = 2 * PAD + 1 + (groups[0]?.picture ? PICTURE + 6 : 0);
  return Math.max(112, ...words.map((word) => widthOf(word, NAME) + more));
}

/** The width below which the story had better move under the picture than labels wrap and wrap. */
export function roomyWidth({ layers }: Picture): number {
  const [rows = [], groups = []] = layers.slice(0, -1);
  const labels = widest(rows, (row) => widthOf(row.label, labelFont(row)));
  return 280 + Math.min(cardNeed(groups), 190) + clamp(150, labels, 260);
}

/** All the flows of the `picked` node are drawn, and of the others only the main ones. */
export function arrangeReasons(
  reasons: Picture,
  sides: SidesPayload,
  picked: string | null,
  width: number,
): Layout {
  const [rows = [], groups = []] = reasons.layers.slice(0, -1);
  const outcome = reasons.layers.flat().at(-1) as GraphNode;
  const words = Math.max(
    ...outcome.label.split(" ").map((word) => widthOf(word, AMOUNT)),
    widthOf(outcome.remark ?? "", SMALL),
  );
  const digits = Math.max(...(outcome.value ?? "").split(" ").map((word) => widthOf(word, VALUE)));
  const last = Math.max(clamp(72, words, 0.15 * width), digits) + 20;
  // The rules keep their column when there are none, since its heading then says so.
  const rules = groups.every(({ kind }) => kind === "rule");
  const wide = rules ? 0.26 : reasons.clouds || groups[0]?.picture ? 0.3 : 0.205;
  const card = reasons.headings[0] ? clamp(wide * width, cardNeed(groups), 0.3 * width) : 0;
  const [least, short] = [
    clamp(rules ? 28 : 40, rules ? 0.12 * width - 36 : 0.08 * width, 110),
    card ? clamp(20, (rules ? 0.06 : 0.035) * width, 50) : 0,
  ];
  const columns = columnsFor(rows, width - 2 * MARGIN - least - card - short - last);
  const spare = width - 2 * MARGIN - columns.width - least - card - short - last;
  const left = MARGIN + columns.width + least + Math.min(70, 0.7 * spare);
  const right = left + card + short + (card ? Math.min(30, 0.3 * spare) : 0);

  const first = reasonsColumn(rows, sides, columns);
  const box = (node: GraphNode, shape: Shape, x: number) => ({
    ...shape,
    x,
    y: 0,
    title: node.title,
    node,
  });
  const cards = groups.map(
    (node): Box =>
      box(
        node,
        reasons.clouds && node.cloud
          ? nodeCloud(node, node.cloud, card)
          : (rules ? ruleShape : groupShape)(node, card),
        left,
      ),
  );
  const verdict: Box = box(outcome, verdictShape(outcome, last), right);
  const centred = { ...MUTED, "text-anchor": "middle" };
  const titles = [
    paragraph(
      reasons.headings[0] ?? "",
      [
        cards.length ? left + card / 2 : (columns.width + right) / 2,
        3.5,
        card + (cards.length ? 40 : least + short),
      ],
      rules ? { ...HEADING, weight: 650 } : HEADING,
      rules ? { "text-anchor": "middle" } : centred,
    ),
    paragraph(reasons.headings[1] ?? "", [right + last / 2, 3.5, last], HEADING, centred),
  ];
  const top = Math.max(...titles.map(({ height }) => height)) + 10;
  // A group's line into the verdict has a scale of its own, so that the thickest is a reason's.
  const largest = Math.max(1, ...groups.map(({ effect }) => effect?.size ?? 0));
  const thickness = ({ target, width: size }: LinkPayload) =>
    THICKEST *
    (!rules && target === outcome.id ? (0.6 * size) / largest : Math.min(size, rules ? 1.5 : 1));
  const wishes = cards.map((each): [Box, number] => [
    each,
    pull(each.node?.id ?? "", first.boxes, reasons.links) ?? first.height,
  ]);
  // Rules that are fed from about the same height stay in their order.
  for (const [index, wish] of wishes.entries()) {
    const above = wishes[index - 1]?.[1];
    if (above !== undefined && Math.abs(above - wish[1]) < 40) wish[1] = above;
  }
  // A reason that goes straight to the verdict gets a lane of its own between the cards.
  const lanes = new Map<LinkPayload, Box>();
  for (const link of cards.length
    ? reasons.links.filter(({ target }) => target === outcome.id)
    : []) {
    const row = first.boxes.find(({ node }) => node?.id === link.source);
    if (!row) continue;
    const lane = { ...NOTHING, width: card, height: thickness(link), x: left, y: 0, title: "" };
    lanes.set(link, lane);
    wishes.push([lane, row.y + row.height / 2]);
  }
  if (rules) wishes.sort(([, one], [, other]) => one - other);
  align(wishes, [top, first.height], rules ? 3 : 8);
  const bottom = Math.max(first.height, ...wishes.map(([{ y, height }]) => y + height));
  const middle = pull(outcome.id, [...first.boxes, ...cards], reasons.links) ?? bottom;
  align([[verdict, middle]], [top, bottom]);

  const boxes = [...first.boxes, ...cards, verdict];
  const links = reasons.links.filter(
    ({ stop, source, target }) => !stop || picked === source || picked === target,
  );
  return {
    width,
    height: Math.max(bottom, verdict.y + verdict.height) + MARGIN,
    headings: [...first.headings, ...titles.flatMap(({ content }) => content)],
    boxes,
    paths: route(links, boxes, thickness, lanes),
  };
}
