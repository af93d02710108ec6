/** The only file that touches the anywidget model. */

import type { RenderProps } from "@anywidget/types";
import { unzlibSync } from "fflate";
import { type ComponentChildren, render as draw } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { App } from "./app";
import { DebateApp } from "./debate/app";
import { keepListening, saveFile, watchKernel } from "./host";
import type { Traits } from "./protocol";
import { type Change, Widget, withoutKernel } from "./state";
import { AuditApp } from "./views/audit";
import "./widget.css";
import "./views/picture.css";
import "./views/story.css";
import "./views/editor.css";
import "./views/audit.css";
import "./debate/debate.css";

/** Every trait, with its value in a widget or page that lacks it. */
const ABSENT: Record<keyof Traits, unknown> = {
  ...{
    _payload: null,
    _answers: {},
    _details: {},
    _curve: null,
    _sheet: null,
    _audit: null,
    _debate: null,
    _weights_place: null,
    _editor: null,
    _fields: [],
    _suggested: [],
    _progress: null,
    _marker: "",
    _still_version: 0,
  },
  ...{ clusters: null, target: null, task: null, scope: null, row: null, edits: {}, names: {} },
  ...{ groups: null, rule: null, grouping: null, pictures: null, panel: "", locked: [] },
  ...{ links: 1, view: "graph", step: 0, selected: null, dialogue: [], show: [], error: "" },
  ...{ rejected: [], corrected: false },
  title: "",
  goal: null,
  pair: null,
};

/** A notebook has the payload as compressed text, and an offline page has it as it is. */
function parse(sent: unknown): unknown {
  if (typeof sent !== "string") return sent;
  const compressed = Uint8Array.from(atob(sent), (letter) => letter.charCodeAt(0));
  return JSON.parse(new TextDecoder().decode(unzlibSync(compressed)));
}

/** Python could not word this, since it may be its payload that cannot be read. */
function Failure({ error }: { error: unknown }) {
  return (
    <div class="sparx sparx-error" role="alert">
      {`This explanation cannot be drawn (${error}). Run the cell again.`}
    </div>
  );
}

function Guarded({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary();
  useEffect(() => void (error && retry()), [children]);
  return error ? <Failure error={error} /> : children;
}

function render({ model, el, signal }: RenderProps<Record<string, unknown>>): void {
  let dead = false;
  const change: Change = (traits) => {
    for (const [name, value] of Object.entries(traits)) model.set(name, value);
    if (!dead) model.save_changes();
  };
  // Every view of the widget gets Python's reply, and the one that asked saves it.
  const asked = new Set<string>();
  const send = (message: string) => {
    asked.add(message);
    if (!dead) model.send(message);
  };
  const receive = ({ download }: { download: string }, [content]: DataView[]) => {
    if (content && asked.delete(download)) saveFile(download, content);
  };
  model.on("msg:custom", receive);

  // The payload is parsed once for each change.
  let [text, _payload]: unknown[] = [];
  let waiting = false;
  function update(): void {
    waiting = false;
    if (signal.aborted) return;
    draw(
      <Guarded>
        <View />
      </Guarded>,
      el,
    );
  }
  function View() {
    const pairs = Object.entries(ABSENT).map(([name, absent]) => [name, model.get(name) ?? absent]);
    const sent = Object.fromEntries(pairs);
    if (sent._audit) {
      const { _audit: audit, _marker: marker, selected, error } = sent;
      return <AuditApp {...{ audit, marker, selected, error, send, change, dead }} />;
    }
    if (sent._sheet) {
      return (
        <DebateApp
          {...{ send, change, dead }}
          traits={{ ...sent, step: model.get("step") ?? null }}
        />
      );
    }
    if (sent._payload !== text) [text, _payload] = [sent._payload, parse(sent._payload)];
    const traits = { ...sent, _payload };
    return (
      <Widget.Provider value={{ traits: dead ? withoutKernel(traits) : traits, change }}>
        <App send={send} dead={dead} />
      </Widget.Provider>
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
  watchKernel(model, signal, () => {
    dead = true;
    schedule();
  });
  signal.addEventListener("abort", () => {
    model.off("msg:custom", receive);
    draw(null, el);
    // Python may free a widget that nobody shows. A view that is only moved is back by then.
    setTimeout(() => send("hidden"), 2000);
  });
  keepListening(model);
  send("shown");
  update();
}

export default { render };
