/** The only file that touches the anywidget model. */

import type { RenderProps } from "@anywidget/types";
import { unzlibSync } from "fflate";
import { mount } from "./app";
import type { Change, Traits } from "./protocol";
import "./widget.css";
import "./views/picture.css";
import "./views/story.css";
import "./views/editor.css";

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
  "row",
  "edits",
  "names",
  "dialogue",
  "_answers",
  "panel",
  "locked",
  "_editor",
  "show",
  "_marker",
  "groups",
  "rule",
  "grouping",
  "pictures",
  "_progress",
] as const satisfies (keyof Traits)[];

function parse(text: string): unknown {
  if (text.startsWith("{")) return JSON.parse(text);
  const compressed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return JSON.parse(new TextDecoder().decode(unzlibSync(compressed)));
}

function render({ model, el, signal }: RenderProps<Record<string, unknown>>): void {
  // The payload travels as text, and is parsed once for each change.
  let [text, _payload]: [unknown, unknown] = [null, null];
  const read = () => {
    const traits = Object.fromEntries(NAMES.map((name) => [name, model.get(name)]));
    if (traits._payload !== text) [text, _payload] = [traits._payload, parse(`${traits._payload}`)];
    return { ...traits, _payload } as Traits;
  };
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
