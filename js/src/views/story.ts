/** The story panel: one step at a time. */

import { button, fill, html, setAttributes } from "../dom";
import type { Change, Step, Traits } from "../protocol";
import { currentStep } from "../state";

export function sentences(step: Step): HTMLElement {
  const spans = step.spans.map(([text, node]) =>
    node ? html("b", {}, html("bdi", {}, text)) : text,
  );
  return html("p", {}, ...spans);
}

export function createStory(read: () => Traits, change: Change) {
  const isAside = (traits: Traits) => currentStep(traits) !== traits._payload.story[traits.step];
  const go = (by: number) => {
    const traits = read();
    // From a step that is not in the story, Back returns to where the reader left it.
    const step = traits.step + (by < 0 && isAside(traits) ? 0 : by);
    if (step >= 0 && step < traits._payload.story.length) change({ step, selected: null });
  };
  const back = button("Back", () => go(-1));
  const next = button("Next", () => go(1), { class: "sparx-primary" });
  const counter = html("span", { class: "sparx-counter sparx-muted" });
  const progress = html("div", { class: "sparx-progress", "aria-hidden": "true" });
  const told = html("div", { class: "sparx-told", "aria-live": "polite" });
  const element = html(
    "div",
    { class: "sparx-story", role: "group", "aria-label": "Story" },
    html("div", { class: "sparx-steps" }, counter, back, next),
    progress,
    told,
  );
  let shown: Step | undefined;

  function update(traits: Traits): void {
    const { story } = traits._payload;
    const [step, aside] = [currentStep(traits), isAside(traits)];
    counter.textContent = aside ? "Aside" : `Step ${traits.step + 1} of ${story.length}`;
    // Not `disabled`, which would drop the keyboard's focus at either end.
    setAttributes(back, { "aria-disabled": String(traits.step === 0 && !aside) });
    setAttributes(next, { "aria-disabled": String(traits.step >= story.length - 1) });
    fill(progress, ...story.map((_, index) => html("i", { "data-read": index <= traits.step })));
    if (step && step !== shown) {
      fill(told, html("div", { class: "sparx-title" }, step.title), sentences(step));
    }
    shown = step;
  }

  return { element, update };
}
