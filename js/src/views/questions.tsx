/** The strip of questions about what the story is on, the way into the what-if panel, and downloads. */

import { useState } from "preact/hooks";
import { useKeptFocus } from "../hooks";
import { canEdit, currentStep, isBusy, useWidget } from "../state";
import { Downloads } from "./downloads";
import { Button } from "./inputs";

export function Questions({ download }: { download: (kind: string) => void }) {
  const { traits, payload, picture, change, label, shows } = useWidget();
  const { dialogue, panel } = traits;
  const subject = currentStep(traits)?.about ?? "outcome";
  const editing = traits.view === "weights";
  const topics = { ...payload.views.reasons?.topics, ...picture?.topics };
  const about = topics[subject]?.questions.length ? subject : "outcome";
  const topic =
    shows("questions") &&
    shows("story") &&
    !editing &&
    topics[about]?.questions.length &&
    topics[about];
  const name =
    shows("reject") && !editing && !payload.controls.missing.model && payload.rejectable?.[subject];
  const refused = payload.controls.missing.reject;
  const [explained, explain] = useState("");
  const ordered = name && payload.directable?.[subject];
  const lesson = (entry: string | Record<string, string>, hint?: string) => ({
    disabled: isBusy(traits),
    "aria-disabled": !!refused,
    title: refused || hint,
    onClick: () =>
      refused
        ? explain(refused)
        : change({
            rejected: [...traits.rejected, [entry]],
            selected: null,
            dialogue: [],
            step: 0,
          }),
  });
  return (
    <div ref={useKeptFocus()} class="sparx-ask">
      {!!topic && (
        <div class="sparx-chips" role="group" aria-label={topic.title}>
          <span class="sparx-muted">{topic.title}</span>
          {topic.questions.map((key) => (
            <Button key={key} onClick={() => change({ dialogue: [...dialogue, [key, about]] })}>
              {payload.questions[key]}
            </Button>
          ))}
        </div>
      )}
      {ordered &&
        (["rising", "falling"] as const).map((way) => (
          <Button key={way} {...lesson({ [way]: ordered }, label(`${way}.hint`))}>
            {label(way)}
          </Button>
        ))}
      {name && (
        <Button class="sparx-reject" {...lesson(name)}>
          {picture?.rules.some(({ id }) => id === name) && name !== subject
            ? `${label("reject")} ${name}`
            : label("reject")}
        </Button>
      )}
      {traits.view === "graph" && payload.sheet && shows("view") && (
        <Button onClick={() => change({ view: "weights" })}>{label("edit_debate")}</Button>
      )}
      {canEdit(traits) && (
        <Button aria-pressed={!!panel} onClick={() => change({ panel: panel ? "" : "what_if" })}>
          {label("what_if")}
        </Button>
      )}
      {shows("download") && !payload.controls.missing.python && (
        <Downloads {...{ label, download }} />
      )}
      {name && refused && refused === explained && (
        <div class="sparx-why-off sparx-muted" role="status">
          {refused}
        </div>
      )}
    </div>
  );
}
