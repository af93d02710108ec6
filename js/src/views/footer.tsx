/** Under the picture: the key, and what is hidden or assumed. */

import { currentStop, useWidget } from "../state";

export function Footer() {
  const { traits, payload, picture, label } = useWidget();
  if (!picture) return null;
  const fixed = payload.controls.missing.model;
  const notes = [...picture.notes, fixed === label("dead") ? "" : fixed];
  const stop = picture.stops[currentStop(traits)];
  return (
    <div class="sparx-footer sparx-muted">
      {stop && (
        <div>
          <span class="sparx-key">{label("supports")}</span>
          <span class="sparx-key sparx-key-attack">{label("attacks")}</span>
          {!picture.photo && stop[traits.view === "clouds" ? "clouds" : "graph"]}
        </div>
      )}
      <div>{picture.key}</div>
      {notes.map((note) => note && <div class="sparx-note">{note}</div>)}
    </div>
  );
}
