/** The strip of questions about what the story is on, and the way into the what-if panel. */

import { button, fill, html, keepingFocus } from "../dom";
import type { Change, Traits } from "../protocol";
import { canEdit, currentAnswer, currentStep, label } from "../state";

export function createQuestions(read: () => Traits, change: Change) {
  const element = html("div", { class: "sparx-ask" });

  function chips(traits: Traits): HTMLElement | undefined {
    const subject = currentAnswer(traits)?.leadsTo ?? currentStep(traits)?.about ?? "outcome";
    const { topics } = traits._payload;
    const about = topics[subject]?.questions.length ? subject : "outcome";
    const topic = topics[about];
    const wanted = traits.show.includes("questions") && traits.show.includes("story");
    if (!topic?.questions.length || !wanted) return undefined;
    const buttons = topic.questions.map((question) =>
      button(
        traits._payload.questions[question] ?? question,
        () => change({ dialogue: [...read().dialogue, [question, about]] }),
        { "data-key": question },
      ),
    );
    const attributes = { class: "sparx-chips", role: "group", "aria-label": topic.title };
    return html("div", attributes, html("span", { class: "sparx-muted" }, topic.title), ...buttons);
  }

  function update(traits: Traits): void {
    const toggle = () => change({ panel: read().panel ? "" : "what_if" });
    const attributes = { "aria-pressed": String(Boolean(traits.panel)), "data-key": "what-if" };
    const whatIf = canEdit(traits) && button(label(traits, "what_if"), toggle, attributes);
    keepingFocus(element, () => fill(element, chips(traits), whatIf));
    element.hidden = !element.firstChild;
  }

  return { element, update };
}
