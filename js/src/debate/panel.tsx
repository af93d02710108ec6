/** Beside a debate: its story, or the update of what is picked, with that thing's own fields. */

import type { PlainRelation } from "../protocol";
import { Button, Input, numberOf, Select } from "../views/inputs";
import type { Editing } from "./editor";
import { type Edited, joins } from "./edits";
import { CHOICES, OF_CLASSES } from "./influences";
import { aggregate, type Placed } from "./semantics";
import { amount, listing, signed } from "./words";

const TOLD = 4;

function Field({
  editing,
  name,
  value,
  edit,
}: {
  editing: Editing;
  name: string;
  value?: number;
  edit: (value: number) => Edited;
}) {
  const shown = value === undefined ? "" : `${Number(value.toPrecision(4))}`;
  const commit = (text: string) => text && editing.apply(edit(numberOf(text)));
  return (
    <label class="sparx-number">
      {editing.say(`field.${name}`)}
      <Input type="number" name={name} value={shown} commit={commit} />
    </label>
  );
}

function Story({ all, debate, states, strengths, update, say }: Editing) {
  const before = states[(update ?? 0) - 1];
  if (update === 0) return <p>{say("started")}</p>;
  if (before) {
    const moves = all
      .map(({ id }) => ({
        name: id,
        before: amount(before.get(id) ?? 0),
        after: amount(strengths.get(id) ?? 0),
      }))
      .filter((move) => move.before !== move.after);
    const terms = listing(
      say,
      moves.map((move) => say("move", move)),
    );
    return <p>{moves.length ? say("updated", { terms }) : say("unmoved")}</p>;
  }
  const ends = all.filter(
    ({ id, depth }) => depth && debate.relations.every(({ source }) => source !== id),
  );
  function side({ incoming }: Placed, key: string, sign: number): string {
    const parts = incoming
      .map(({ source, weight }) => ({
        name: source,
        size: weight * (strengths.get(source) ?? 0),
        weight,
      }))
      .filter(({ weight, size }) => weight * sign > 0 && amount(size) !== "0")
      .sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
    const terms = parts.map(({ name, size }) => say("term", { name, amount: signed(size) }));
    return terms.length ? ` ${say(key, { terms: listing(say, terms) })}` : "";
  }
  return (
    <>
      {ends.length === 0 && <p>{say("alone")}</p>}
      {ends.slice(0, TOLD).map((own) => (
        <p>
          {say("outcome", {
            name: own.id,
            score: amount(states[0]?.get(own.id) ?? 0),
            strength: amount(strengths.get(own.id) ?? 0),
          })}
          {side(own, "supported", 1) + side(own, "attacked", -1)}
        </p>
      ))}
    </>
  );
}

function Update({ editing, own }: { editing: Editing; own: Placed }) {
  const { states, strengths, update, say } = editing;
  if (update === 0) return <p>{say("started")}</p>;
  // The final strengths give themselves again, so they stand for those before.
  const before = states[(update ?? 0) - 1] ?? strengths;
  const [sum, strength] = [signed(aggregate(own, before)), amount(strengths.get(own.id) ?? 0)];
  return (
    <div class="sparx-update">
      <div class="sparx-muted">{say("aggregation")}</div>
      {own.incoming.map(({ source, weight }) => (
        <div>
          {say("product", {
            weight: signed(weight),
            strength: amount(before.get(source) ?? 0),
            name: source,
          })}
        </div>
      ))}
      <b>= {sum}</b>
      <div class="sparx-muted">{say("influence")}</div>
      <b>
        {say("result", {
          function: own.influence,
          bias: amount(own.bias),
          sum: sum.replace(/^[+−]?/, (sign) => `${sign || "+"} `),
          strength,
        })}
      </b>
      {own.rivals.length > 0 && <div>{say("softmax")}</div>}
    </div>
  );
}

function Influence({ editing, own }: { editing: Editing; own: Placed }) {
  const { all, edits, apply, say } = editing;
  if (!own.depth || OF_CLASSES.includes(own.influence)) return null;
  const options = [...new Set([...Object.keys(CHOICES), own.influence])];
  const others = all.filter(({ influence }) => ![own.influence, ...OF_CLASSES].includes(influence));
  return (
    <>
      <label class="sparx-number">
        {say("field.function")}
        <Select
          options={options}
          value={own.influence}
          choose={(at) => apply(edits.influence([own], options[at] ?? own.influence))}
        />
      </label>
      {own.influence in CHOICES && others.some(({ depth }) => depth) && (
        <Button onClick={() => apply(edits.influence(others, own.influence))}>
          {say("for_all")}
        </Button>
      )}
    </>
  );
}

function Argument({ editing, own }: { editing: Editing; own: Placed }) {
  const { states, edits, apply, goTo, say } = editing;
  function contest(strength: number): Edited {
    goTo(null);
    return edits.contest(own, strength);
  }
  const field = (name: "value" | "score" | "bias", value?: number) => (
    <Field {...{ editing, name, value }} edit={(to) => edits[name](own, to)} />
  );
  return (
    <>
      {own.depth ? <Update {...{ editing, own }} /> : <p>{say("input")}</p>}
      {own.depth
        ? [field("score", states[0]?.get(own.id)), field("bias", own.bias)]
        : field("value", own.value ?? 0)}
      <Influence {...{ editing, own }} />
      {own.depth > 0 && <Field {...{ editing }} name="wanted" edit={contest} />}
      <Button onClick={() => apply(edits.remove(own))}>{say("remove")}</Button>
    </>
  );
}

function Relation({ editing, own }: { editing: Editing; own: PlainRelation }) {
  const { strengths, edits, apply, say } = editing;
  const strength = strengths.get(own.source) ?? 0;
  const carried = {
    weight: signed(own.weight),
    strength: amount(strength),
    amount: signed(own.weight * strength),
  };
  return (
    <>
      <p>{say("carries", { ...carried, target: own.target })}</p>
      <Field
        {...{ editing }}
        name="weight"
        value={own.weight}
        edit={(to) => edits.weight(own, to)}
      />
      <Button onClick={() => apply(edits.unrelate(own))}>{say("remove")}</Button>
    </>
  );
}

/** What the last change did to the weights, when it moved several at once. */
function Changes({ debate, changed, say }: Editing) {
  const moves = changed
    .map((was) => ({ was, now: debate.relations.find((each) => joins(each, was))?.weight ?? 0 }))
    .sort((a, b) => Math.abs(b.now - b.was.weight) - Math.abs(a.now - a.was.weight));
  if (moves.length < 2) return null;
  return (
    <div class="sparx-update sparx-changes">
      <div class="sparx-muted">{say("changes", { count: moves.length })}</div>
      {moves.slice(0, 2 * TOLD).map(({ was, now }) => (
        <div>
          {say("move", {
            name: `${was.source} → ${was.target}`,
            before: signed(was.weight),
            after: signed(now),
          })}
        </div>
      ))}
    </div>
  );
}

export function Panel({ editing }: { editing: Editing }) {
  const { all, states, picked, relation, update, goTo, say } = editing;
  const [own, count] = [all.find(({ id }) => id === picked), states.length - 1];
  const at = update ?? count + 1;
  // From the final strengths, Next starts again at the base scores.
  const move = (key: string, to: number) => (
    <Button
      class={key === "next" ? "sparx-primary" : ""}
      aria-disabled={to < 0}
      onClick={() => to >= 0 && goTo(to > count ? null : to)}
    >
      {say(`ui.${key}`)}
    </Button>
  );
  const title = relation
    ? say(relation.weight < 0 ? "attack" : "support", {
        source: relation.source,
        target: relation.target,
      })
    : own
      ? own.id
      : say("title");
  return (
    <div class="sparx-story" role="group" aria-label={say("title")}>
      <div class="sparx-steps">
        <span class="sparx-counter sparx-muted">
          {say(update === null ? "final" : update ? "update" : "start", { number: at, count })}
        </span>
        {move("back", at - 1)}
        {move("next", update === null ? 0 : at + 1)}
      </div>
      <div class="sparx-progress" aria-hidden="true">
        {states.map((_, state) => (
          <i data-read={state <= at || undefined} />
        ))}
      </div>
      <div class="sparx-told" key={relation ? `${relation.source} ${relation.target}` : picked}>
        <div class="sparx-title" dir="auto">
          {title}
        </div>
        {relation ? (
          <Relation editing={editing} own={relation} />
        ) : own ? (
          <Argument {...{ editing, own }} />
        ) : (
          <Story {...editing} />
        )}
        <Changes {...editing} />
      </div>
    </div>
  );
}
