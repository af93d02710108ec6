/** One view of a debate. It knows the traits and how to ask for a change, not who holds them. */

import { useEffect, useRef } from "preact/hooks";
import { useOldStill, useOwnKeys, useWidth } from "./hooks";
import { isBusy, isWaiting, useWidget } from "./state";
import { leastWidth } from "./views/columns";
import { Controls } from "./views/controls";
import { Editor } from "./views/editor";
import { Footer } from "./views/footer";
import { Alerts, Header } from "./views/header";
import { Button } from "./views/inputs";
import { Drawing } from "./views/picture";
import { Questions } from "./views/questions";
import { roomyWidth } from "./views/reasons";
import { RepairPanel } from "./views/repair";
import { Rules } from "./views/rules";
import { Source } from "./views/source";
import { Story } from "./views/story";

/** The story's width beside the picture, with the space around it. Also in the style sheet. */
const STORY = 244;
const NARROW = 720;

export function App({ send, dead }: { send: (message: string) => void; dead: boolean }) {
  const { traits, payload, picture, label, shows } = useWidget();
  const root = useRef<HTMLDivElement>(null);
  const width = useWidth(root);
  useOwnKeys(root);
  const wanted = !picture
    ? 0
    : picture.sides
      ? roomyWidth(picture)
      : 1.25 * leastWidth(picture, traits.view);
  const fits = width >= NARROW && width - STORY - 24 >= wanted;
  const beside = shows("story") && fits;
  const done = traits._progress;
  const working = isBusy(traits) || isWaiting(traits) || done !== null;
  // Long work is done in turns, each at the browser's word, so that a click can get between them.
  useEffect(() => void (done !== null && send("advance")), [done]);
  const pending = !payload.views.graph;
  // The still is for readers without a kernel. It is drawn again once the screen is at rest.
  const { view, links, step, selected, dialogue, show, title } = traits;
  useEffect(() => {
    const timer = working ? undefined : setTimeout(() => send("still"), 700);
    return () => clearTimeout(timer);
  }, [working, payload, view, links, step, selected, dialogue, show, title]);
  const still = `.${CSS.escape(traits._marker || "sparx-still")}`;
  const oldStill = useOldStill(still, traits._still_version) && !dead;
  const state = `${beside ? "" : " sparx-stacked"}${isBusy(traits) ? " sparx-stale" : pending && picture ? " sparx-answered" : ""}`;
  return (
    <div ref={root} class={`sparx${state}`} lang={payload.language} aria-busy={working}>
      {traits.title && <div class="sparx-heading">{traits.title}</div>}
      <RepairPanel />
      {shows("verdict") && <Header />}
      <Controls extendCurve={working ? undefined : () => send("curve")} />
      <Alerts dead={dead} oldStill={oldStill} />
      <div class="sparx-body">
        <div class="sparx-stage">
          {picture?.source && <Source shown={picture.source} />}
          <Rules />
          {!picture && (
            <div class="sparx-unfitted sparx-muted">
              {done === null && !dead ? (
                <Button onClick={() => send("advance")}>{label("resume")}</Button>
              ) : (
                label(dead ? "dead" : "fitting")
              )}
            </div>
          )}
          {width > 0 && picture && (
            <Drawing picture={picture} room={width - 24 - (beside ? STORY : 0)} />
          )}
          <Footer />
          <div class="sparx-busy" role="status" data-later={done === null ? label("waiting") : ""}>
            {working && label(pending && !isBusy(traits) ? "fitting" : "working")}
            {done !== null && <progress value={done} aria-label={label("working")} />}
            {done !== null && <Button onClick={() => send("cancel")}>{label("cancel")}</Button>}
          </div>
        </div>
        {shows("story") && <Story />}
      </div>
      <Questions download={send} />
      <Editor />
      <style>{`${still}, .jp-OutputArea-child:has(> * > ${still}) { display: none }`}</style>
    </div>
  );
}
