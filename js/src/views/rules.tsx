/** Under the graph: the model's rules. Picking one lights the arguments that carry it. */

import { currentStep, selecting, useWidget } from "../state";
import { Button } from "./inputs";

export function Rules() {
  const { traits, picture, change, label } = useWidget();
  if (!picture?.rules.length || traits.view !== "graph") return null;
  return (
    <div class="sparx-rules" role="group" aria-label={label("rules")}>
      <span class="sparx-muted">{label("rules")}</span>
      {picture.rules.map(({ id, label, title }) => (
        <Button
          key={id}
          data-key={id}
          title={title}
          aria-pressed={currentStep(traits)?.about === id}
          onClick={() => change(selecting(traits, id))}
        >
          <b>{id}</b> <bdi>{label}</bdi>
        </Button>
      ))}
    </div>
  );
}
