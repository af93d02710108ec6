/** Above the picture: what a repair did, with the way back to the original model. */

import { useWidget } from "../state";
import { Button } from "./inputs";
import { Table } from "./story";

export function RepairPanel() {
  const { traits, payload, change, label } = useWidget();
  const { repair, controls } = payload;
  if (!repair) return null;
  const missing = controls.missing.model;
  const button = { disabled: !!missing, title: missing || undefined };
  const start = { selected: null, dialogue: [], step: 0 };
  return (
    <div class="sparx-repair" role="group" aria-label={repair.title}>
      <div class="sparx-repair-bar">
        <strong dir="auto">{repair.title}</strong>
        <div class="sparx-segments" role="group" aria-label={label("model")}>
          {[false, true].map((corrected) => (
            <Button
              {...button}
              aria-pressed={corrected === repair.corrected}
              onClick={() => change({ ...start, corrected })}
            >
              {label(corrected ? "after" : "before")}
            </Button>
          ))}
        </div>
        <Button
          {...button}
          onClick={() => change({ ...start, rejected: traits.rejected.slice(0, -1) })}
        >
          {label("undo_repair")}
        </Button>
      </div>
      {repair.missed && (
        <div class="sparx-flag" role="alert">
          {repair.missed}
        </div>
      )}
      <div class="sparx-repair-body">
        <div>
          {repair.sentences.map((sentence) => (
            <p>{sentence}</p>
          ))}
        </div>
        <Table table={repair.table} />
      </div>
      <div class="sparx-muted">
        {label("code")} <code>{repair.code}</code>
      </div>
    </div>
  );
}
