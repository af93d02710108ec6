/** Under the picture: the key, and what is hidden or assumed. */

import { currentStop, useWidget } from "../state";

export function Footer() {
  const { traits, payload, label } = useWidget();
  const { stops, verdict, controls, photo } = payload;
  return (
    <div class="sparx-footer sparx-muted">
      <div>
        <span class="sparx-key">{label("supports")}</span>
        <span class="sparx-key sparx-key-attack">{label("attacks")}</span>
        {!photo && stops[currentStop(traits)]?.[traits.view]}
      </div>
      {[...verdict.notes, controls.missing.model].map(
        (note) => note && <div class="sparx-note">{note}</div>,
      )}
    </div>
  );
}
