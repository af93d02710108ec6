/** The verdict, how far to trust the graph, and anything that went wrong. */

import { fill, html } from "../dom";
import type { Verdict } from "../protocol";

export function createHeader() {
  const element = html("div", { class: "sparx-header" });
  const alerts = html("div", { class: "sparx-alerts", role: "alert" });

  function update(verdict: Verdict, failed: string, error: string): void {
    fill(
      element,
      html(
        "div",
        { class: "sparx-verdict" },
        html(
          "strong",
          {},
          html("bdi", {}, verdict.name),
          verdict.model ? `: ${verdict.model} ` : " ",
        ),
        html("span", { class: "sparx-muted" }, verdict.aside),
      ),
      html(
        "div",
        { class: "sparx-trust", "data-faithful": String(verdict.faithful) },
        html("div", {}, verdict.trust),
        html("div", { class: "sparx-muted" }, verdict.context),
      ),
    );
    fill(
      alerts,
      error && html("div", { class: "sparx-error" }, `${failed} ${error}`),
      verdict.warnings.length > 0 &&
        html("div", { class: "sparx-warning" }, verdict.warnings.join(" ")),
    );
  }

  return { element, alerts, update };
}
