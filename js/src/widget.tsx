/** The only file that touches the anywidget model. */

import type { RenderProps } from "@anywidget/types";
import { unzlibSync } from "fflate";
import { render as draw } from "preact";
import { App } from "./app";
import type { Traits } from "./protocol";
import { type Change, Widget } from "./state";
import "./widget.css";
import "./views/picture.css";
import "./views/story.css";
import "./views/editor.css";

/** Every trait, with its value in a widget or page that lacks it. */
const ABSENT: Record<keyof Traits, unknown> = {
  ...{
    _payload: null,
    _answers: {},
    _details: {},
    _curve: null,
    _editor: null,
    _progress: null,
    _marker: "",
  },
  ...{ clusters: null, target: null, scope: null, row: null, edits: {}, names: {} },
  ...{ groups: null, rule: null, grouping: null, pictures: null, panel: "", locked: [] },
  ...{ links: 1, view: "graph", step: 0, selected: null, dialogue: [], show: [], error: "" },
  title: "",
};

function parse(text: string): unknown {
  if (text.startsWith("{")) return JSON.parse(text);
  const compressed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return JSON.parse(new TextDecoder().decode(unzlibSync(compressed)));
}

function render({ model, el, signal }: RenderProps<Record<string, unknown>>): void {
  const change: Change = (traits) => {
    for (const [name, value] of Object.entries(traits)) model.set(name, value);
    model.save_changes();
  };
  const send = (message: string) => model.send(message);

  // The payload travels as text, and is parsed once for each change.
  let [text, _payload]: unknown[] = [];
  let waiting = false;
  function update(): void {
    waiting = false;
    if (signal.aborted) return;
    const pairs = Object.entries(ABSENT).map(([name, absent]) => [name, model.get(name) ?? absent]);
    const sent = Object.fromEntries(pairs);
    if (sent._payload !== text) [text, _payload] = [sent._payload, parse(sent._payload)];
    draw(
      <Widget.Provider value={{ traits: { ...sent, _payload }, change }}>
        <App send={send} />
      </Widget.Provider>,
      el,
    );
  }

  // Traits that change together are drawn once, and never half way.
  const schedule = () => {
    if (!waiting) queueMicrotask(update);
    waiting = true;
  };
  for (const name of Object.keys(ABSENT)) {
    model.on(`change:${name}`, schedule);
    signal.addEventListener("abort", () => model.off(`change:${name}`, schedule));
  }
  signal.addEventListener("abort", () => draw(null, el));
  update();
}

export default { render };
