/** Under the picture: the key, and what is hidden or assumed. */

import { currentStop, useWidget } from "../state";

function EffectsKey({ gauge }: { gauge: boolean }) {
  const { label } = useWidget();
  const item = (words: string, kind: string, d: string) => (
    <span class={`sparx-symbol sparx-effect ${kind}`}>
      <svg width={26} height={12} aria-hidden="true">
        <path class="sparx-tip" d={d} />
      </svg>
      {label(words)}
    </span>
  );
  return (
    <>
      {item("supports", "sparx-support", "M0,4.5h18v-4l8,5.5l-8,5.5v-4h-18z")}
      {item("attacks", "sparx-attack", "M0,4.5h20v3h-20zM22,0h3.5v12h-3.5z")}
      {gauge && item("gauge", "sparx-neither", "M0,3.5h11v5h-11zM11,5.5h15v1h-15zM17,0h2v12h-2z")}
    </>
  );
}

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
          {picture.uncaptured === undefined ? (
            <>
              <span class="sparx-key">{label("supports")}</span>
              <span class="sparx-key sparx-key-attack">{label("attacks")}</span>
            </>
          ) : (
            <EffectsKey gauge={traits.view === "graph" && !!picture.uncaptured} />
          )}
          {!picture.photo && stop[traits.view === "clouds" ? "clouds" : "graph"]}
        </div>
      )}
      <div>{picture.key}</div>
      {notes.map((note) => note && <div class="sparx-note">{note}</div>)}
    </div>
  );
}
