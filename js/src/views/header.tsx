/** The verdict, how far to trust the graph, and anything that went wrong. */

import { useWidget } from "../state";

export function Header() {
  const { traits, payload } = useWidget();
  const { verdict, reasons } = payload;
  if (reasons && (traits.view === "reasons" || payload.pending)) {
    const warned = payload.warnings.length > 0;
    return (
      <div class="sparx-header sparx-answer">
        <div class="sparx-verdict">
          <strong>{reasons.headline}</strong>
          <div class="sparx-muted">{reasons.subline}</div>
        </div>
        <div>
          <div class="sparx-trust" data-faithful={reasons.precise && !warned}>
            {reasons.trust}
          </div>
          <div
            class="sparx-trust sparx-muted"
            data-faithful={payload.pending ? "pending" : reasons.faithful && !warned}
          >
            {reasons.graphTrust}
          </div>
        </div>
      </div>
    );
  }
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
      {reasons && <div class="sparx-mains">{reasons.mains}</div>}
    </div>
  );
}

export function Alerts({ dead, oldStill }: { dead: boolean; oldStill: boolean }) {
  const { traits, payload, label } = useWidget();
  // These are all about the graph, which the first view does not rest on.
  const warnings = traits.view === "reasons" ? "" : payload.verdict.warnings.join(" ");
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
