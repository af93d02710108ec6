/** Under the picture: the key, and what is hidden or assumed. */

import type { Picture } from "../protocol";
import { currentStop, inEffects, useWidget } from "../state";

function EffectsKey({ links, layers }: Picture) {
  const { label } = useWidget();
  const has = (state: string) => links.some((link) => link.state === state);
  const gauge = layers.flat().some(({ card }) => card?.gauge.length);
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
      {has("weak") && item("weak", "sparx-neither sparx-pale", "M0,3h26v6h-26z")}
      {has("defeated") && (
        <span class="sparx-symbol sparx-effect sparx-neither">
          <svg width={14} height={14} class="sparx-link" aria-hidden="true">
            <circle cx={7} cy={7} r={6} />
            <path d="M4.5,4.5l5,5m0,-5l-5,5" />
          </svg>
          {label("defeated")}
        </span>
      )}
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
      {inEffects(picture) ? (
        traits.view === "clouds" ? (
          label("clouds_key")
        ) : (
          <EffectsKey {...picture} />
        )
      ) : (
        stop && (
          <div>
            <span class="sparx-key">{label("supports")}</span>
            <span class="sparx-key sparx-key-attack">{label("attacks")}</span>
            {!picture.photo && stop[traits.view === "clouds" ? "clouds" : "graph"]}
          </div>
        )
      )}
      <div>{picture.key}</div>
      {notes.map((note) => note && <div class="sparx-note">{note}</div>)}
    </div>
  );
}
