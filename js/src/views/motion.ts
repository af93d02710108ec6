/** How the nodes of a debate move: they glide to a new rank, and stay put during a drag. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { GraphNode, Picture } from "../protocol";
import type { Layout } from "./columns";
import { route } from "./links";

const GLIDE = 320;

/** Put a layer's nodes in their earlier order. A new one takes the place of one that has left. */
function inOrderOf(earlier: GraphNode[], nodes: GraphNode[]): GraphNode[] {
  const own = nodes.filter(({ kind }) => kind !== "others");
  const fresh = own.filter(({ id }) => earlier.every((node) => node.id !== id));
  const kept = earlier.flatMap(
    ({ id }) => own.find((node) => node.id === id) ?? fresh.shift() ?? [],
  );
  return [...kept, ...fresh, ...nodes.filter(({ kind }) => kind === "others")];
}

/** Return the picture, but while it is `held` with its nodes in the order that they last had. */
export function useHeldOrder(picture: Picture | undefined, held: boolean): Picture | undefined {
  const last = useRef({ given: picture, shown: picture, held });
  const { given, shown } = last.current;
  if (given !== picture || last.current.held !== held) {
    const layers = picture?.layers.map((nodes, at) => inOrderOf(shown?.layers[at] ?? [], nodes));
    const ordered = held && picture && layers ? { ...picture, layers } : picture;
    last.current = { given: picture, shown: ordered, held };
  }
  return last.current.shown;
}

/** Return the layout on the way from the last one. While it is `held`, nodes stay where they are. */
export function useGlide(layout: Layout, glides: boolean, held: boolean): Layout {
  const [, redraw] = useState(0);
  const motion = useRef({ to: layout, from: layout, now: layout, start: 0 }).current;
  if (motion.to !== layout) {
    const still = !glides || (!held && matchMedia("(prefers-reduced-motion: reduce)").matches);
    Object.assign(motion, {
      to: layout,
      from: still ? layout : motion.now,
      start: performance.now(),
    });
  }
  const time = Math.min(1, (performance.now() - motion.start) / GLIDE);
  const left = held ? 1 : (1 - time) ** 3;
  let moving = false;
  const boxes = layout.boxes.map((box) => {
    const before = motion.from.boxes.find(({ node }) => node?.id === box.node?.id);
    const way = before && Math.abs(before.x - box.x) < 20 ? (before.y - box.y) * left : 0;
    moving ||= way !== 0;
    return way ? { ...box, y: box.y + way } : box;
  });
  const links = layout.paths.map(({ link }) => link);
  const height = held ? motion.from.height : layout.height;
  motion.now = { ...layout, height, boxes, paths: moving ? route(links, boxes) : layout.paths };
  useLayoutEffect(() => {
    const frame = moving && !held ? requestAnimationFrame(redraw) : 0;
    return () => cancelAnimationFrame(frame);
  });
  return motion.now;
}
