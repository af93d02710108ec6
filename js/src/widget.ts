/** The only file that touches the anywidget model. */

import type { RenderProps } from "@anywidget/types";
import { mount } from "./app";
import type { Change, Traits } from "./protocol";
import "./widget.css";

const NAMES = [
  "_payload",
  "_curve",
  "clusters",
  "target",
  "scope",
  "links",
  "view",
  "step",
  "selected",
  "error",
] as const satisfies (keyof Traits)[];

function render({ model, el, signal }: RenderProps<Record<string, unknown>>): void {
  const read = () => Object.fromEntries(NAMES.map((name) => [name, model.get(name)])) as never;
  const change: Change = (traits) => {
    for (const [name, value] of Object.entries(traits)) model.set(name, value);
    model.save_changes();
  };
  const update = mount(el, { read, change, extendCurve: () => model.send("curve") }, signal);

  // Traits that change together are drawn once, and never half way.
  let waiting = false;
  const schedule = () => {
    if (waiting) return;
    waiting = true;
    queueMicrotask(() => {
      waiting = false;
      if (!signal.aborted) update();
    });
  };
  for (const name of NAMES) {
    model.on(`change:${name}`, schedule);
    signal.addEventListener("abort", () => model.off(`change:${name}`, schedule));
  }
}

export default { render };
