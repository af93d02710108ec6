/** An image's debate: the photo and the class above, and a row of pictures that argue about it. */

import type { GraphNode, Picture } from "../protocol";
import { widthOf } from "../text";
import { type Box, type Layout, leastWidth } from "./columns";
import type { Path } from "./links";
import { boxShape, frame, paragraph, type Shape, side, text } from "./shapes";

const [PHOTO, OUTCOME, GAP, LEAST_ROOM] = [196, 132, 10, 58];
const CAPTION = { size: 11.5 };
const AMOUNT = { size: 12.5, weight: 650 };

function tile(node: GraphNode, length: number, room: number): Shape {
  const [x, middle] = [(room - length) / 2, { "text-anchor": "middle" }];
  const square = { x, width: length, height: length };
  const tone = side(Boolean(node.supports));
  const picture = node.picture ? (
    <>
      <image {...square} href={node.icon || node.picture} preserveAspectRatio="xMidYMid slice" />
      <rect
        class={`sparx-edge ${tone}`}
        x={x - 1}
        y={-1}
        width={length + 2}
        height={length + 2}
        rx={2}
      />
    </>
  ) : (
    <rect {...square} class="sparx-frame sparx-others" rx={6} />
  );
  const name = paragraph(node.label, [room / 2, length + 5, room + GAP - 2], CAPTION, middle);
  const caption = [
    ...name.content,
    text(node.value ?? "", room / 2, length + name.height + 17, AMOUNT, { ...middle, class: tone }),
  ];
  return {
    width: room,
    height: length + name.height + 22,
    content: [frame(room, length + name.height + 22, "sparx-bare"), picture, ...caption],
  };
}

export function arrangeGallery(picture: Picture, available: number): Layout {
  const width = Math.max(available, leastWidth(picture, "graph"));
  const [nodes = [], [outcome] = []] = picture.layers;
  const share = (node: GraphNode) => (node.picture ? (node.size ?? 1) : 0.4);
  const rooms = (largest: number) =>
    nodes.map((node) =>
      Math.max(LEAST_ROOM, widthOf(node.value ?? "", AMOUNT), largest * share(node)),
    );
  const span = (largest: number) => rooms(largest).reduce((sum, room) => sum + room + GAP, -GAP);
  let largest = 132;
  while (largest > 40 && span(largest) > width - 8) largest -= 2;

  const floor = PHOTO + 46 + largest;
  let x = (width - span(largest)) / 2;
  const tiles = nodes.map((node, index): Box => {
    const [room, length] = [rooms(largest)[index] ?? 0, largest * share(node)];
    x += room + GAP;
    return {
      ...tile(node, length, room),
      x: x - room - GAP,
      y: floor - length,
      title: node.title,
      node,
    };
  });

  const [boxes, paths]: [Box[], Path[]] = [[...tiles], []];
  if (outcome) {
    const shape = boxShape(outcome, OUTCOME);
    const [left, top] = [PHOTO + (width - PHOTO - OUTCOME) / 2, 34];
    boxes.push({ ...shape, x: left, y: top, title: outcome.title, node: outcome });
    tiles.forEach((box, index) => {
      const link = picture.links.find(({ source }) => source === box.node?.id);
      if (!link) return;
      // Links run sideways below the photo before they rise, so that none crosses it.
      const [from, to] = [
        box.x + box.width / 2,
        left + 12 + ((OUTCOME - 24) * (index + 0.5)) / tiles.length,
      ];
      const d = `M${from},${box.y - 1}C${from},${PHOTO + 4} ${to},${PHOTO + 70} ${to},${top + shape.height}`;
      paths.push({ link, d, stroke: Math.max(1, 7 * link.width) });
    });
  }

  return {
    width,
    height: Math.max(...tiles.map((box) => box.y + box.height)) + 2,
    headings: [],
    boxes,
    paths,
  };
}

/** The photo, bright where the group that the story is ``about`` is active. */
export function Photo({ layers, photo, about }: Picture & { about?: string | null }) {
  const href = layers[0]?.find((node) => node.id === about)?.picture || photo;
  return <image class="sparx-photo" href={href} x={4} y={2} width={PHOTO} height={PHOTO} />;
}
