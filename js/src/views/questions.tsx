/** The strip of questions about what the story is on, and the way into the what-if panel. */

import { useKeptFocus } from "../hooks";
import { canEdit, currentStep, useWidget } from "../state";
import { Button } from "./inputs";

export function Questions() {
  const { traits, payload, change, label, shows } = useWidget();
  const { dialogue, panel } = traits;
  const subject = currentStep(traits)?.about ?? "outcome";
  const about = payload.topics[subject]?.questions.length ? subject : "outcome";
  const topic = shows("questions") && shows("story") && payload.topics[about];
  return (
    <div ref={useKeptFocus()} class="sparx-ask">
      {topic && (
        <div class="sparx-chips" role="group" aria-label={topic.title}>
          <span class="sparx-muted">{topic.title}</span>
          {topic.questions.map((key) => (
            <Button key={key} onClick={() => change({ dialogue: [...dialogue, [key, about]] })}>
              {payload.questions[key]}
            </Button>
          ))}
        </div>
      )}
      {canEdit(traits) && (
        <Button aria-pressed={!!panel} onClick={() => change({ panel: panel ? "" : "what_if" })}>
          {label("what_if")}
        </Button>
      )}
    </div>
  );
}
