/** The strengths of a debate, update by update (Definition 2 of SpArX), and how to contest one. */

import type { PlainArgument, PlainDebate, PlainRelation } from "../protocol";
import { influence, inverse } from "./influences";

/** An argument, with what the rest of the debate makes of it. */
export interface Placed extends PlainArgument {
  /** The length of the longest chain of relations that leads to it. An input has 0. */
  depth: number;
  incoming: PlainRelation[];
  /** The other classes of its softmax. */
  rivals: Placed[];
}
export type Numbers = Map<string, number>;

/** The arguments in the order of their layers. */
export function placed({ arguments: all, relations }: PlainDebate): Placed[] {
  const byId = new Map(
    all.map((each): [string, Placed] => [
      each.id,
      { ...each, depth: -1, incoming: [], rivals: [] },
    ]),
  );
  for (const relation of relations) byId.get(relation.target)?.incoming.push(relation);
  function depthOf(id: string): number {
    const own = byId.get(id);
    if (own && own.depth < 0)
      own.depth = Math.max(0, ...own.incoming.map(({ source }) => depthOf(source) + 1));
    return own?.depth ?? 0;
  }
  const found = [...byId.values()];
  for (const { id } of found) depthOf(id);
  const classes = found.filter((each) => each.depth && each.influence === "softmax");
  for (const own of classes)
    own.rivals = classes.filter((other) => other !== own && other.depth === own.depth);
  return found.sort((a, b) => a.depth - b.depth);
}

export function aggregate({ incoming }: Placed, strengths: Numbers): number {
  return incoming.reduce(
    (sum, { source, weight }) => sum + weight * (strengths.get(source) ?? 0),
    0,
  );
}

const sumOf = (own: Placed, strengths: Numbers) => own.bias + aggregate(own, strengths);
const rivalSums = (own: Placed, strengths: Numbers) =>
  own.rivals.map((each) => sumOf(each, strengths));

function updated(own: Placed, strengths: Numbers): number {
  return own.depth
    ? influence(own, sumOf(own, strengths), rivalSums(own, strengths))
    : (own.value ?? 0);
}

/** The base scores, and then the strengths after each update. The last are final. */
export function updates(all: Placed[]): Numbers[] {
  const states: Numbers[] = [];
  while (states.length <= (all.at(-1)?.depth ?? 0)) {
    const before = states.at(-1) ?? new Map();
    states.push(new Map(all.map((own) => [own.id, updated(own, before)])));
  }
  return states;
}

/** The bias that gives an argument a base score, or null if its function never gives that. */
export const biasFor = (own: Placed, score: number) =>
  inverse(own, score, rivalSums(own, new Map()));

/** The chain of ids that leads from one argument to another, if there is one. */
export function chain(
  relations: PlainRelation[],
  from: string,
  to: string,
  seen = new Set<string>(),
): string[] | undefined {
  if (from === to) return [to];
  seen.add(from);
  for (const { source, target } of relations) {
    const rest = source === from && !seen.has(target) && chain(relations, target, to, seen);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

const SPREADS = [0, 0.3, 1, 1, 3];
const [STEPS, NUDGE] = [200, 1e-6];

/**
 * The relations with the least change of weights that gives an argument a strength, or why there is
 * none. As in `qaf/contest.py`, the argument's own weights follow from all the others.
 */
export function contest(
  debate: PlainDebate,
  id: string,
  strength: number,
): PlainRelation[] | "range" | "stuck" {
  const relations = debate.relations.map((each) => ({ ...each }));
  const all = placed({ ...debate, relations });
  const own = all.find((each) => each.id === id);
  // Beside one rival with a sum of 0, the inverse of a softmax gives the log-odds.
  const needed = own ? inverse(own, strength, own.rivals.length ? [0] : []) : null;
  if (!own || needed === null) return "range";
  if (Math.abs((updates(all).at(-1)?.get(id) ?? 0) - strength) < 1e-12) return relations;
  const ends = [own, ...own.rivals].map((each) => each.id);
  const others = relations.filter(
    ({ target }) => target !== id && ends.some((end) => chain(relations, target, end)),
  );
  const start = others.map(({ weight }) => weight);

  function state(changes: number[]) {
    for (const [at, each] of others.entries()) each.weight = (start[at] ?? 0) + (changes[at] ?? 0);
    const strengths: Numbers = new Map();
    for (const each of all) strengths.set(each.id, updated(each, strengths));
    const about = own as Placed;
    const rivals = rivalSums(about, strengths).reduce((sum, z) => sum + Math.exp(z), 0);
    const gap = (needed ?? 0) + Math.log(rivals || 1) - sumOf(about, strengths);
    const room = about.incoming.reduce(
      (sum, { source }) => sum + (strengths.get(source) ?? 0) ** 2,
      0,
    );
    return {
      strengths,
      gap,
      room,
      cost: changes.reduce((sum, c) => sum + c * c, gap ** 2 / (room + 1e-12)),
    };
  }

  function descend(from: number[]): number[] {
    let [changes, cost, pace] = [from, state(from).cost, 0.25];
    for (let step = 0; step < STEPS / Math.max(1, others.length / 40); step++) {
      const slopes = changes.map(
        (c, at) => (state(changes.with(at, c + NUDGE)).cost - cost) / NUDGE,
      );
      const moved = () => changes.map((c, at) => c - pace * (slopes[at] ?? 0));
      while (pace > 1e-30 && !(state(moved()).cost < cost)) pace /= 2;
      const next = state(moved()).cost;
      if (!(next < cost * (1 - 1e-9))) break;
      [changes, cost, pace] = [moved(), next, pace * 2];
    }
    return changes;
  }

  let best = start.map(() => 0);
  for (const [turn, spread] of SPREADS.entries()) {
    const found = descend(
      start.map((_, at) => 1.4 * spread * Math.sin(1 + 37 * turn + 101 * at * turn)),
    );
    if (state(found).cost < state(best).cost * (1 - 1e-4)) best = found;
  }
  const { strengths, gap, room } = state(best.map((c) => (Math.abs(c) < 1e-4 ? 0 : c)));
  if (room < 1e-12) return "stuck";
  for (const each of own.incoming) each.weight += (gap / room) * (strengths.get(each.source) ?? 0);
  return relations;
}
