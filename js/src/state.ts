/** What follows from the traits. */

import type { Request, Step, Traits } from "./protocol";

export function isBusy(traits: Traits): boolean {
  const { answered } = traits._payload.controls;
  const names = Object.keys(answered) as (keyof Request)[];
  return names.some((name) => JSON.stringify(traits[name]) !== JSON.stringify(answered[name]));
}

export function currentStop({ _payload, links }: Traits): number {
  return Math.max(
    0,
    _payload.stops.findIndex((stop) => stop.share >= links),
  );
}

/** The step about the selected node, or else the story's own. */
export function currentStep({ _payload, selected, step }: Traits): Step | undefined {
  const { story, asides } = _payload;
  const picked = selected && [...story, ...asides].find((told) => told.about === selected);
  return picked || story[step] || story.at(-1);
}

/** The change for a click on a node. A second click lets go of it. */
export function selecting(traits: Traits, node: string): Partial<Traits> {
  if (traits.selected === node) return { selected: null, step: 0 };
  const step = traits._payload.story.findIndex((told) => told.about === node);
  return step < 0 ? { selected: node } : { step, selected: node };
}
