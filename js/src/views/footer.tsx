/** Under the picture: the key, and what is hidden or assumed. */

import { currentStop, useWidget } from "../state";

export function Footer() {
  const { traits, payload, label } = useWidget();
  const { stops, verdict, controls, photo, reasons } = payload;
  const first = traits.view === "reasons" && reasons;
  const fixed = controls.missing.model;
  const notes = [...(first ? first.notes : verdict.notes), fixed === label("dead") ? "" : fixed];
  return (
    <div class="sparx-footer sparx-muted">
      {first ? (
        <div>{first.key}</div>
      ) : (
        <div>
          <span class="sparx-key">{label("supports")}</span>
          <span class="sparx-key sparx-key-attack">{label("attacks")}</span>
          {!photo && stops[currentStop(traits)]?.[traits.view === "clouds" ? "clouds" : "graph"]}
          <div>{payload.key}</div>
        </div>
      )}
      {notes.map((note) => note && <div class="sparx-note">{note}</div>)}
    </div>
  );
}
