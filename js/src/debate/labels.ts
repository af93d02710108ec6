/** Find a place for each weight on its link, where it covers no other. */

import type { Path } from "../views/links";

/** The room for one weight. It is the same for all, so that none moves as its digits change. */
const LABEL = { width: 48, height: 17 };
/** The shares of a link's length at which its weight may stand. */
const ALONG = [0.16, 0.26, 0.38, 0.5, 0.62, 0.74, 0.84];
const ROWS = 40;

type Point = [number, number];

/** On the link if there is room, and else ever further above and below it. */
function places({ at }: Path): Point[] {
  if (!at) return [];
  const [[left], [right]] = [at(0), at(1)];
  const on = ALONG.map(at).map(
    ([x, y]): Point => [Math.max(left + LABEL.width / 2, Math.min(right - LABEL.width / 2, x)), y],
  );
  return Array.from({ length: ROWS }, (_, row) => (row % 2 ? -row - 1 : row) * 3).flatMap((shift) =>
    on.map(([x, y]): Point => [x, y + shift]),
  );
}

export const keyOf = ({ link }: Path) => JSON.stringify([link.source, link.target]);

/**
 * `wanted` gives the share of its link at which a weight is easiest to tell from others. `kept` has
 * the choice that each last made. It tries that first, and so stays put.
 */
export function placeLabels(
  paths: Path[],
  wanted: (path: Path) => number,
  kept: Map<string, number>,
): Map<Path, Point> {
  const placed = new Map<Path, Point>();
  const known = (path: Path) => Number(!kept.has(keyOf(path)));
  const choices = new Map<string, number>();
  for (const path of paths.toSorted((a, b) => known(a) - known(b))) {
    const [all, others] = [places(path), [...placed.values()]];
    const free = (point?: Point) =>
      !!point &&
      others.every(
        ([x, y]) => Math.abs(x - point[0]) >= LABEL.width || Math.abs(y - point[1]) >= LABEL.height,
      );
    const cost = (index: number) =>
      Math.floor(index / ALONG.length) +
      Math.abs((ALONG[index % ALONG.length] ?? 0) - wanted(path));
    const ranked = [...all.keys()].sort((a, b) => cost(a) - cost(b));
    const choice = [kept.get(keyOf(path)) ?? -1, ...ranked].find((index) => free(all[index])) ?? 0;
    choices.set(keyOf(path), choice);
    placed.set(path, all[choice] ?? [0, 0]);
  }
  kept.clear();
  for (const [key, choice] of choices) kept.set(key, choice);
  return placed;
}
