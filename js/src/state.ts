/** The traits as components see them, and what follows from them. */

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Answer, Traits as Sent, Step } from "./protocol";

export type Traits = Required<Sent>;
export type Change = (traits: Partial<Traits>) => void;

export const Widget = createContext<{ traits: Traits; change: Change } | null>(null);

export function useWidget() {
  const widget = useContext(Widget);
  if (!widget) throw new Error("A view was drawn outside a widget.");
  const payload = widget.traits._payload;
  const label = (key: string) => payload.labels[key] ?? key;
  const shows = (part: Traits["show"][number]) => widget.traits.show.includes(part);
  return { ...widget, payload, label, shows };
}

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
  const stale = !editor || differs(traits, { panel: editor.panel, locked: editor.locked });
  return (
    Boolean(panel && canEdit(traits) && stale) || (dialogue.length > 0 && !currentAnswer(traits))
  );
}

export function currentAnswer({ dialogue, _answers }: Traits): Answer | undefined {
  return _answers[dialogue.at(-1)?.join(" ") ?? ""];
}

export function currentStop({ _payload, links }: Traits): number {
  return Math.max(
    0,
    _payload.stops.findIndex((stop) => stop.share >= links),
  );
}

/** The last answer, the step about the selected node, or else the story's own. */
export function currentStep(traits: Traits): Step | undefined {
  const { _payload, _answers, dialogue, selected, step } = traits;
  const answer = dialogue.map((turn) => _answers[turn.join(" ")]).findLast(Boolean);
  if (answer) return answer.step;
  const { story, asides } = _payload;
  const picked = selected && [...story, ...asides].find((told) => told.about === selected);
  return picked || story[step] || story.at(-1);
}

/** The change for a click on a node. A second click lets go of it. */
export function selecting(traits: Traits, node: string): Partial<Traits> {
  const dialogue: Traits["dialogue"] = [];
  if (traits.selected === node && !traits.dialogue.length) return { selected: null, step: 0 };
  const step = traits._payload.story.findIndex((told) => told.about === node);
  return step < 0 ? { selected: node, dialogue } : { step, selected: node, dialogue };
}
