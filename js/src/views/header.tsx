/** The verdict, how far to trust the graph, and anything that went wrong. */

import { useWidget } from "../state";

export function Header() {
  const { verdict } = useWidget().payload;
  return (
    <div class="sparx-header">
      <div class="sparx-verdict">
        <strong>
          <bdi>{verdict.name}</bdi>
          {verdict.model ? `: ${verdict.model} ` : " "}
        </strong>
        <span class="sparx-muted">{verdict.aside}</span>
      </div>
      <div class="sparx-trust" data-faithful={verdict.faithful}>
        <div>{verdict.trust}</div>
        <div class="sparx-muted">{verdict.context}</div>
      </div>
    </div>
  );
}

export function Alerts() {
  const { traits, payload, label } = useWidget();
  const warnings = payload.verdict.warnings.join(" ");
  return (
    <div class="sparx-alerts" role="alert">
      {traits.error && <div class="sparx-error">{`${label("failed")} ${traits.error}`}</div>}
      {warnings && <div class="sparx-warning">{warnings}</div>}
    </div>
  );
}
