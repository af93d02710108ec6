/** Under the picture: the key, and what is hidden or assumed. */

import { html } from "../dom";
import type { Traits } from "../protocol";
import { currentStop, label } from "../state";

export function footerLines(traits: Traits): HTMLElement[] {
  const { stops, verdict, controls, photo } = traits._payload;
  const key = (kind: string) =>
    html("span", { class: `sparx-key sparx-key-${kind}` }, label(traits, `${kind}s`));
  const notes = [...verdict.notes, controls.missing.model].filter(Boolean);
  return [
    html(
      "div",
      {},
      key("support"),
      key("attack"),
      !photo && stops[currentStop(traits)]?.[traits.view],
    ),
    ...notes.map((note) => html("div", { class: "sparx-note" }, note)),
  ];
}
