/** The verdict, how far to trust the graph, and anything that went wrong. */

import { inEffects, useWidget } from "../state";

/** A debate that is `foreign` is no longer the model's, so the badge does not speak for it. */
export function Header({ foreign }: { foreign: boolean }) {
  const { payload, picture: own } = useWidget();
  const picture = own ?? payload.views.reasons;
  if (!picture) return null;
  const { headline, aside, subline, badges } = picture;
  const answer = picture.sides || inEffects(picture);
  return (
    <div class={`sparx-header${answer ? " sparx-answer" : ""}`}>
      <div class="sparx-verdict">
        <strong dir="auto">{headline}</strong> <span class="sparx-muted">{aside}</span>
        {answer && <div class="sparx-muted">{subline}</div>}
      </div>
      <div class="sparx-badges" style={{ visibility: foreign ? "hidden" : undefined }}>
        {badges.map(({ text, detail, state }) => (
          <div class="sparx-trust" data-state={state}>
            <div>{text}</div>
            {detail && <div class="sparx-muted">{detail}</div>}
          </div>
        ))}
      </div>
      {!answer && subline && <div class="sparx-mains">{subline}</div>}
    </div>
  );
}

export function Alerts({ dead, oldStill }: { dead: boolean; oldStill: boolean }) {
  const { traits, payload, picture, label } = useWidget();
  const warnings = picture?.warnings.join(" ");
  return (
    <div class="sparx-alerts" role="alert">
      {dead && <div class="sparx-error">{label("dead")}</div>}
      {oldStill && <div class="sparx-warning">{label("old_still")}</div>}
      {traits.error && <div class="sparx-error">{`${label("failed")} ${traits.error}`}</div>}
      {payload.warnings.map((warning) => (
        <div key={warning} class="sparx-warning">
          {warning}
        </div>
      ))}
      {warnings && <div class="sparx-warning">{warnings}</div>}
    </div>
  );
}
