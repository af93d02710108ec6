/** A debate to edit and step through. It computes all that it shows, so it needs no kernel. */

import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { PlainDebate, PlainRelation, Sheet, WeightsPlace } from "../protocol";
import { leastWidth } from "../views/columns";
import { Canvas, columnsOf } from "./canvas";
import { type Edited, type Edits, type Ends, editsOf, joins } from "./edits";
import { Panel } from "./panel";
import { type Numbers, type Placed, placed, updates } from "./semantics";
import { Toolbar } from "./toolbar";
import { type Say, wording } from "./words";

/** What the parts of the editor share. */
export interface Editing extends WeightsPlace {
  debate: PlainDebate;
  all: Placed[];
  /** The base scores, and the strengths after each update. */
  states: Numbers[];
  /** Those that are on the screen. */
  strengths: Numbers;
  relation?: PlainRelation;
  /** The relations whose weights the last change moved, as they were before it. */
  changed: PlainRelation[];
  edits: Edits;
  /** Show an edit, or why it is refused. One that `continues` the last is undone with it. */
  apply: (edited: Edited, continues?: boolean) => boolean;
  pick: (what: string | Ends | null) => void;
  goTo: (update: number | null) => void;
  say: Say;
}

/** What Undo goes back through. */
export interface History {
  first: PlainDebate;
  now: PlainDebate;
  past: PlainDebate[];
  seen: WeakSet<PlainDebate>;
}

interface Props extends WeightsPlace {
  /** The history of each model's debate. It outlasts the editor, which a look at a view closes. */
  histories: Map<string, History>;
  children?: ComponentChildren;
  debate: PlainDebate;
  sheet: Sheet;
  width: number;
  change: (changes: Partial<WeightsPlace> & { debate?: PlainDebate }) => void;
}

const [PANEL, NARROW] = [244, 720];
/** All that decides the strengths, apart from the inputs: a model can be asked about any. */
const essence = (debate: PlainDebate) =>
  JSON.stringify([
    debate.arguments.map(({ id, bias, influence }) => [id, bias, influence]),
    debate.relations.map(({ source, target, weight }) => [source, target, weight]),
  ]);
const whole = (debate: PlainDebate) => essence(debate) + debate.arguments.map(({ value }) => value);

export const isForeign = ({ own }: Sheet, debate: PlainDebate | null) =>
  !!own && !!debate && whole(own) !== whole(debate);

/** Whose debate this is. The line is always there, so that the picture does not move under it. */
function Status({ sheet, debate, say }: { sheet: Sheet; debate: PlainDebate; say: Say }) {
  if (!sheet.own) return null;
  const foreign = isForeign(sheet, debate);
  const changed = essence(sheet.own) === essence(debate) ? "changed.inputs" : "changed";
  return (
    <div class={foreign || sheet.edit ? "sparx-warning" : "sparx-status sparx-muted"} role="status">
      {foreign ? say(changed) : sheet.edit || say("own")}
    </div>
  );
}

export function DebateEditor(props: Props) {
  const { debate, sheet, width, picked, update, change, histories, children } = props;
  const say = useMemo(() => wording(sheet.words), [sheet]);
  const [error, setError] = useState("");
  const [ends, setEnds] = useState<Ends>();
  // A change from Python can be undone like one of the reader's.
  const key = sheet.own ? whole(sheet.own) : "";
  const first = sheet.own ?? debate;
  const history = histories.get(key) ?? { first, now: first, past: [], seen: new WeakSet() };
  histories.set(key, history);
  // A debate of the reader's own may arrive late, and is then no new change.
  if (!history.seen.has(debate)) {
    if (whole(history.now) !== whole(debate)) history.past.push(history.now);
    history.seen.add(debate);
    history.now = debate;
  }

  const all = useMemo(() => placed(debate), [debate]);
  const states = useMemo(() => updates(all), [all]);
  const scores = states[0] ?? new Map();

  function show(next: PlainDebate): void {
    history.now = next;
    history.seen.add(next);
    setError("");
    const shallower = (placed(next).at(-1)?.depth ?? 0) < (update ?? 0);
    const gone = picked !== null && next.arguments.every(({ id }) => id !== picked);
    change({ debate: next, ...(shallower && { update: null }), ...(gone && { picked: null }) });
  }
  const moved = (before: PlainRelation) =>
    debate.relations.some(
      (now) => joins(now, before) && Math.abs(now.weight - before.weight) > 1e-9,
    );
  const editing: Editing = {
    ...{ debate, all, states, say },
    picked: all.find(({ id }) => id === picked)?.id ?? null,
    update: update !== null && update < states.length ? update : null,
    strengths: states[update ?? -1] ?? states.at(-1) ?? scores,
    relation:
      ends && picked === null ? debate.relations.find((each) => joins(each, ends)) : undefined,
    changed: history.past.at(-1)?.relations.filter(moved) ?? [],
    edits: editsOf(debate, all, scores, sheet, say),
    apply(edited, continues) {
      if (typeof edited === "string") setError(edited);
      else if (whole(edited) !== whole(history.now)) {
        if (!continues) history.past.push(history.now);
        show(edited);
      }
      return typeof edited !== "string";
    },
    pick(what) {
      const id = typeof what === "string" ? what : null;
      setEnds(typeof what === "string" ? undefined : (what ?? undefined));
      if (id !== picked) change({ picked: id });
    },
    goTo: (to) => change({ update: to }),
  };

  const columns = columnsOf(editing);
  // Each gap between columns must also hold a weight.
  const least = leastWidth(columns, "graph") + 44 * (columns.layers.length - 1);
  const beside = width >= NARROW && width - PANEL - 24 >= least;
  const undo = history.past.length ? () => show(history.past.pop() ?? debate) : undefined;
  const reset =
    whole(debate) === whole(history.first) ? undefined : () => void editing.apply(history.first);
  function onKeyDown(event: KeyboardEvent): void {
    const typing = event.target instanceof HTMLInputElement;
    if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || typing) return;
    event.preventDefault();
    undo?.();
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the shortcut is for all controls inside
    <div
      class={`sparx-debate${beside ? "" : " sparx-stacked"}`}
      onKeyDown={onKeyDown}
      tabIndex={-1}
    >
      <Status {...{ sheet, debate, say }} />
      <Toolbar {...{ editing, undo, reset }} />
      <div class="sparx-body">
        <div class="sparx-stage">
          {width > 0 && (
            <Canvas {...{ editing, columns, least }} room={width - 24 - (beside ? PANEL : 0)} />
          )}
          <div class="sparx-footer sparx-muted">
            {[say("key"), say("how"), sheet.note].join(" ")}
          </div>
          {children}
        </div>
        <Panel editing={editing} />
      </div>
      {/* This comes below, so that the picture never moves under the pointer. */}
      <div role="alert">{error && <div class="sparx-error">{error}</div>}</div>
    </div>
  );
}
