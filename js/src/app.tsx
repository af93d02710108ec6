/** One view of a debate. It knows the traits and how to ask for a change, not who holds them. */

import { useEffect, useRef, useState } from "preact/hooks";
import { DebateEditor, type History, isForeign } from "./debate/editor";
import { useOldStill, useOwnKeys, useStill, useWidth } from "./hooks";
import { isBusy, isWaiting, useWidget } from "./state";
import { Controls } from "./views/controls";
import { Editor, Suggested } from "./views/editor";
import { Footer } from "./views/footer";
import { Alerts, Header } from "./views/header";
import { Button } from "./views/inputs";
import { Drawing, wantedWidth } from "./views/picture";
import { Questions } from "./views/questions";
import { RepairPanel } from "./views/repair";
import { Rules } from "./views/rules";
import { Source } from "./views/source";
import { Story } from "./views/story";

/** The story's width beside the picture, with the space around it. Also in the style sheet. */
const STORY = 244;
const NARROW = 720;

export function App({ send, dead }: { send: (message: string) => void; dead: boolean }) {
  const { traits, payload, picture, change, label, shows } = useWidget();
  const root = useRef<HTMLDivElement>(null);
  const width = useWidth(root);
  useOwnKeys(root);
  const [held, hold] = useState(false);
  const histories = useRef(new Map<string, History>()).current;
  const fits = width >= NARROW && width - STORY - 24 >= wantedWidth(traits, picture);
  const beside = shows("story") && fits;
  const sheet = traits.view === "weights" ? payload.sheet : undefined;
  const place = traits._weights_place ?? { picked: traits.selected, update: null };
  const done = traits._progress;
  const noGraph = payload.controls.missing.graph;
  const fitting = !picture && !noGraph && !dead;
  const working = isBusy(traits) || isWaiting(traits) || done !== null || fitting;
  // Long work is done in turns, each at the browser's word, so that a click can get between them.
  useEffect(() => void (done !== null && send("advance")), [done]);
  const { view, links, step, selected, dialogue, show, title, _debate } = traits;
  const { still, hiding } = useStill(traits._marker, !working && send, [
    payload,
    view,
    links,
    step,
    selected,
    dialogue,
    show,
    title,
    _debate,
    traits._weights_place,
  ]);
  const oldStill = useOldStill(still, traits._still_version, working) && !dead;
  const answered = done !== null && (picture || view === "graph");
  const stale = isBusy(traits) ? !held && "sparx-stale" : answered && "sparx-answered";
  const state = ["sparx", !(beside || sheet) && "sparx-stacked", stale].filter(Boolean).join(" ");
  const busy = (
    <div class="sparx-busy" role="status" data-later={done === null ? label("waiting") : ""}>
      {working && !held && label("working")}
      {done !== null && <progress value={done} aria-label={label("working")} />}
      {done !== null && <Button onClick={() => send("cancel")}>{label("cancel")}</Button>}
    </div>
  );
  return (
    <div ref={root} class={state} lang={payload.language} aria-busy={working}>
      {traits.title && <div class="sparx-heading">{traits.title}</div>}
      <RepairPanel />
      {shows("verdict") && <Header foreign={!!sheet && isForeign(sheet, _debate)} />}
      <Controls extendCurve={working ? undefined : () => send("curve")} />
      <Alerts dead={dead} oldStill={oldStill} />
      {sheet?.own ? (
        <DebateEditor
          key={JSON.stringify(sheet.own)}
          {...{ sheet, width, histories, ...place }}
          debate={traits._debate ?? sheet.own}
          change={({ debate, ...moved }) => {
            if (debate) change({ _debate: debate });
            if (Object.keys(moved).length) change({ _weights_place: { ...place, ...moved } });
          }}
        >
          {busy}
        </DebateEditor>
      ) : (
        <div class="sparx-body">
          <div class="sparx-stage">
            {picture?.source && <Source shown={picture.source} />}
            {!picture && (noGraph || dead || view !== "graph") ? (
              <div class="sparx-unfitted sparx-muted">
                {noGraph || label(dead ? "dead" : "fitting")}
              </div>
            ) : (
              width > 0 && <Drawing room={width - 24 - (beside ? STORY : 0)} held={held} />
            )}
            <div>
              <Footer />
              <Rules />
            </div>
            {busy}
          </div>
          {shows("story") && <Story />}
        </div>
      )}
      <Questions download={send} />
      <Editor hold={hold} />
      <Suggested />
      <style>{hiding}</style>
    </div>
  );
}
