/** The traits as components see them, and what follows from them. */

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { AnswerPayload, Picture, Traits as Sent, StepPayload } from "./protocol";

export type Traits = Required<Sent>;
export type Change = (traits: Partial<Traits>) => void;

export const Widget = createContext<{ traits: Traits; change: Change } | null>(null);

export function useWidget() {
  const widget = useContext(Widget);
  if (!widget) throw new Error("A view was drawn outside a widget.");
  const payload = widget.traits._payload;
  const label = (key: string) => payload.labels[key] ?? key;
  const shows = (part: Traits["show"][number]) => widget.traits.show.includes(part);
  return { ...widget, payload, picture: pictureOf(widget.traits), label, shows };
}

/** The clouds and the weights are other drawings of the graph. */
const pictureName = (view: Traits["view"]) =>
  ["clouds", "weights"].includes(view) ? "graph" : view;

/** The picture of the chosen view. The graph has none until it is fitted. */
export function pictureOf({ _payload, view }: Traits): Picture | undefined {
  return _payload.views[pictureName(view)];
}

/** Whether a picture is a graph whose numbers are effects on the model. */
export const inEffects = (picture: Picture) => picture.uncaptured !== undefined;

function differs(traits: Traits, answered: Partial<Traits>): boolean {
  const names = Object.keys(answered) as (keyof Traits)[];
  return names.some((name) => JSON.stringify(traits[name]) !== JSON.stringify(answered[name]));
}

/** Whether the picture is waiting for Python. */
export function isBusy(traits: Traits): boolean {
  return differs(traits, traits._payload.answered);
}

export function canEdit({ _payload: { controls }, show }: Traits): boolean {
  return show.includes("what_if") && controls.scope === "local" && !controls.missing.model;
}

/** Whether an answer or the what-if panel is waiting for Python. */
export function isWaiting(traits: Traits): boolean {
  const { _editor: editor, dialogue, panel } = traits;
  const stale =
    !editor || differs(traits, { panel: editor.panel, locked: editor.locked, goal: editor.goal });
  return (
    Boolean(panel && canEdit(traits) && stale) || (dialogue.length > 0 && !currentAnswer(traits))
  );
}

/** The last state that Python answered, with all that needs Python out of reach. */
export function withoutKernel(traits: Traits): Traits {
  const { answered, controls, labels } = traits._payload;
  const why = labels.dead ?? "";
  const missing = { ...controls.missing, local: why, global: why, model: why, python: why };
  return {
    ...traits,
    ...answered,
    _payload: { ...traits._payload, controls: { ...controls, missing } },
    ...{ _curve: null, _progress: null, panel: "", error: "" },
    dialogue: traits.dialogue.filter((turn) => answerTo(turn, traits)),
    show: traits.show.filter((part) => part !== "questions"),
  };
}

/** The answer in this view's numbers, or else in those of a view that offers the question. */
function answerTo(turn: string[] | undefined, traits: Traits): AnswerPayload | undefined {
  const views = [pictureName(traits.view), ...Object.keys(traits._payload.views)];
  return views.map((view) => traits._answers[`${turn?.join(" ")} ${view}`]).find(Boolean);
}

export function currentAnswer(traits: Traits): AnswerPayload | undefined {
  return answerTo(traits.dialogue.at(-1), traits);
}

/** Whether a step is about what this view draws. */
export function speaksOf(step: StepPayload, view: Traits["view"]): boolean {
  return !step.view || step.view === pictureName(view);
}

export function currentStop({ _payload, links }: Traits): number {
  return Math.max(0, _payload.views.graph?.stops.findIndex((stop) => stop.share >= links) ?? 0);
}

/** The last answer, the step about the selected node, or else the story's own. */
export function currentStep(traits: Traits): StepPayload | undefined {
  const { _payload, dialogue, selected, step, view } = traits;
  const answer = dialogue.map((turn) => answerTo(turn, traits)).findLast(Boolean);
  if (answer) return answer.step;
  const { story, asides } = _payload;
  const own = [...story, ...asides].filter(({ about }) => selected && about === selected);
  return own.find((told) => speaksOf(told, view)) ?? own[0] ?? story[step] ?? story.at(-1);
}

/** The change for a step of the story. The picture follows. */
export function stepping({ _payload, view }: Traits, step: number): Partial<Traits> | false {
  const told = _payload.story[step];
  if (!told) return false;
  return { step, selected: null, view: speaksOf(told, view) ? view : told.view };
}

/** Where the story first speaks of a view, or else its start. */
function firstStep(story: StepPayload[], view: Traits["view"]): number {
  return Math.max(
    0,
    story.findIndex((told) => speaksOf(told, view)),
  );
}

/** The change for another view. The story follows. */
export function viewing(traits: Traits, view: Traits["view"]): Partial<Traits> {
  const { story, views } = traits._payload;
  if (pictureName(view) === pictureName(traits.view)) return { view };
  const here = story[traits.step];
  // A rule stays picked, so that the graph lights the arguments that carry it.
  const rules =
    views.graph?.rules ?? views.reasons?.layers.flat().filter(({ kind }) => kind === "rule");
  if (rules?.some(({ id }) => id === traits.selected)) return { view, dialogue: [] };
  const step = here && speaksOf(here, view) ? traits.step : firstStep(story, view);
  return { view, step, selected: null, dialogue: [] };
}

/** The change for a click on a node or on its name. A second click lets go of it. */
export function selecting(traits: Traits, node: string): Partial<Traits> {
  const { story, views } = traits._payload;
  const dialogue: Traits["dialogue"] = [];
  if (traits.selected === node && !traits.dialogue.length) {
    const step = firstStep(story, traits.view);
    return { selected: null, step: story[traits.step]?.about === node ? step : traits.step };
  }
  // The clouds show the groups of neurons too.
  const group = views.reasons?.layers.flat().find(({ id }) => id === node)?.kind === "group";
  const stays = pictureOf(traits)?.topics[node] || (traits.view === "clouds" && group);
  const other = Object.keys(views).find((name) => views[name]?.topics[node]);
  const view = stays ? traits.view : (other ?? traits.view);
  if (pictureName(view) !== "graph") return { view, selected: node, dialogue };
  const step = story.findIndex((told) => told.about === node);
  return { view, step: step < 0 ? traits.step : step, selected: node, dialogue };
}
