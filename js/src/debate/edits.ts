/** Each way to change a debate. An edit returns the new debate, or else why it is refused. */

import type { PlainArgument, PlainDebate, PlainRelation, Sheet } from "../protocol";
import { CHOICES, OF_CLASSES } from "./influences";
import { biasFor, chain, contest, type Numbers, type Placed } from "./semantics";
import { amount, type Say } from "./words";

export type Edited = PlainDebate | string;
export type Ends = Pick<PlainRelation, "source" | "target">;
export const joins = (one: Ends, other: Ends) =>
  one.source === other.source && one.target === other.target;
const LARGEST = 1e12;

/** ``scores`` are the base scores, and an input's is its strength. */
export function editsOf(
  debate: PlainDebate,
  all: Placed[],
  scores: Numbers,
  sheet: Sheet,
  say: Say,
) {
  const { arguments: members, relations } = debate;
  const [mostArguments = 0, mostRelations = 0] = sheet.most;
  const tooMany = say("error.size", { arguments: mostArguments, relations: mostRelations });
  const outside = ({ id, influence }: Placed, value: number) =>
    say("error.range", { name: id, function: influence, value: amount(value) });
  const checked = (value: number, edit: () => Edited) =>
    Math.abs(value) <= LARGEST ? edit() : say("error.number");
  const set = (id: string, change: Partial<PlainArgument>) =>
    members.map((each) => (each.id === id ? { ...each, ...change } : each));

  /** An argument that nothing points to any more keeps its base score as its strength. */
  function keeping(kept: PlainArgument[], left: PlainRelation[]): PlainDebate {
    const isInput = ({ id }: PlainArgument) => left.every(({ target }) => target !== id);
    const valued = kept.map((each) =>
      isInput(each) ? { ...each, value: scores.get(each.id) ?? 0 } : each,
    );
    return { arguments: valued, relations: left };
  }

  return {
    value: ({ id }: Placed, value: number) =>
      checked(value, () => ({ ...debate, arguments: set(id, { value }) })),
    bias: ({ id }: Placed, bias: number) =>
      checked(bias, () => ({ ...debate, arguments: set(id, { bias }) })),
    score: (own: Placed, score: number) =>
      checked(score, () => {
        const bias = biasFor(own, score);
        return bias === null
          ? outside(own, score)
          : { ...debate, arguments: set(own.id, { bias }) };
      }),
    /** Each keeps its base score if the function can give that, and else its bias. */
    influence(some: Placed[], influence: string): Edited {
      const changed = members.map((each) => {
        const own = some.find(({ id }) => id === each.id);
        if (!own || OF_CLASSES.includes(own.influence)) return each;
        const chosen = { influence, parameters: [CHOICES[influence] ?? 1] };
        const bias = biasFor({ ...own, ...chosen }, scores.get(own.id) ?? 0) ?? own.bias;
        return { ...each, ...chosen, bias: own.depth ? bias : own.bias };
      });
      return { ...debate, arguments: changed };
    },
    weight: (ends: Ends, weight: number) =>
      checked(weight, () => ({
        ...debate,
        relations: relations.map((each) => (joins(each, ends) ? { ...each, weight } : each)),
      })),
    contest: (own: Placed, strength: number) =>
      checked(strength, () => {
        const found = contest(debate, own.id, strength);
        if (found === "range") return outside(own, strength);
        return found === "stuck"
          ? say("error.stuck", { name: own.id })
          : { ...debate, relations: found };
      }),
    add(id: string): Edited {
      if (!id || members.some((each) => each.id === id)) return say("error.name");
      if (members.length >= mostArguments) return tooMany;
      return {
        ...debate,
        arguments: [...members, { ...usual(all), id, label: "", bias: 0, value: 0.5 }],
      };
    },
    relate(source: string, target: string, weight: number): Edited {
      const [cycle, own] = [chain(relations, target, source), all.find(({ id }) => id === target)];
      if (cycle) return say("error.cycle", { cycle: [source, ...cycle].join(" → ") });
      if (relations.some((each) => joins(each, { source, target })))
        return say("error.twice", { source, target });
      if (relations.length >= mostRelations || !own) return tooMany;
      // An input's strength becomes its base score, if its function can give that.
      const bias = own.depth ? own.bias : (biasFor(own, own.value ?? 0) ?? 0);
      return {
        arguments: set(target, { bias }),
        relations: [...relations, { source, target, weight }],
      };
    },
    remove: ({ id }: Placed): Edited =>
      members.length < 2
        ? say("error.last")
        : keeping(
            members.filter((each) => each.id !== id),
            relations.filter(({ source, target }) => source !== id && target !== id),
          ),
    unrelate: (ends: Ends) =>
      keeping(
        members,
        relations.filter((each) => !joins(each, ends)),
      ),
  };
}

export type Edits = ReturnType<typeof editsOf>;

/** The function of a new argument: that of the first which is neither an input nor a class. */
function usual(all: Placed[]): Pick<PlainArgument, "influence" | "parameters"> {
  const plain = all.filter(({ influence }) => !OF_CLASSES.includes(influence));
  const { influence = "logistic", parameters = [1] } =
    plain.find(({ depth }) => depth) ?? plain[0] ?? {};
  return { influence, parameters };
}
