/** The story panel: one step at a time, and the dialogue that can branch off any of them. */

import type { AnswerPayload, StepPayload } from "../protocol";
import { currentAnswer, currentStep, selecting, stepping, type Traits, useWidget } from "../state";
import { Facts } from "./details";
import { Button, Input } from "./inputs";

export function Table({ table: [header, ...rows] }: Pick<AnswerPayload, "table">) {
  if (!header) return null;
  return (
    <table>
      <thead>
        <tr>{header.map((cell) => (cell ? <th class="sparx-muted">{cell}</th> : <td />))}</tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {row.map((cell) => (
              <td>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Sentences({ spans }: StepPayload) {
  const { traits, payload, change } = useWidget();
  const named = (text: string, node: string) => {
    const drawn = Object.values(payload.views).some((view) => view?.topics[node]);
    const link = { "data-node": node, onClick: () => change(selecting(traits, node)) };
    return (
      <b {...(drawn && link)}>
        <bdi>{text}</bdi>
      </b>
    );
  };
  // No line may start with "=".
  const unbroken = spans.map(([text = "", node]) => [text.replaceAll(" = ", "\u00a0= "), node]);
  return <p>{unbroken.map(([text = "", node]) => (node ? named(text, node) : text))}</p>;
}

function Renamer({ node }: { node: string }) {
  const { traits, payload, change, label } = useWidget();
  const { names } = traits;
  const missing = payload.controls.missing.python;
  const rename = (name: string) => change({ names: { ...names, [node]: name } });
  return (
    <label class="sparx-rename" title={missing || undefined}>
      {label("name")}
      <Input
        type="text"
        name="name"
        value={names[node] ?? ""}
        disabled={!!missing}
        commit={rename}
      />
    </label>
  );
}

function Navigation({ counter }: StepPayload) {
  const { traits, change, label } = useWidget();
  const { dialogue, step } = traits;
  // Not `disabled`, which would drop the keyboard's focus at either end.
  const move = (key: string, to: Partial<Traits> | false) => (
    <Button
      class={key === "back" || key === "reset" ? "" : "sparx-primary"}
      aria-disabled={!to}
      onClick={() => to && change(to)}
    >
      {label(key)}
    </Button>
  );
  const go = (to: number) => stepping(traits, to);
  const asking = dialogue.length > 0;
  // From a step that is not in the story, Back returns to where the reader left it.
  const back = asking ? { dialogue: dialogue.slice(0, -1) } : go(counter ? step - 1 : step);
  return (
    <div class="sparx-steps">
      <span class="sparx-counter sparx-muted">
        {asking ? label("answer") : (counter ?? label("aside"))}
      </span>
      {move("back", back)}
      {asking ? move("reset", { dialogue: [] }) : move("next", go(step + 1))}
    </div>
  );
}

export function Story() {
  const { traits, payload, label } = useWidget();
  const [step, answer] = [currentStep(traits), currentAnswer(traits)];
  if (!step) return null;
  const question = answer && traits.dialogue.at(-1)?.[0];
  const drawn = payload.views.graph?.layers.flat() ?? [];
  const argument = drawn.find(({ id, kind }) => id === step.about && kind === "argument");
  const details = traits.dialogue.length ? undefined : traits._details[traits.selected ?? ""];
  return (
    <div class="sparx-story" role="group" aria-label={label("story")}>
      <Navigation {...step} />
      <div class="sparx-progress" aria-hidden="true">
        {payload.story.map((_, at) => (
          <i data-read={at <= traits.step || undefined} />
        ))}
      </div>
      <div class="sparx-told" aria-live="polite" data-question={question}>
        <div class="sparx-title">{step.title}</div>
        <Sentences {...step} />
        {answer && <Table {...answer} />}
        {details && <Facts {...details} />}
        {question === "members" && argument && <Renamer key={argument.id} node={argument.id} />}
      </div>
    </div>
  );
}
