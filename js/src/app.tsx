/** One view of a debate. It knows the traits and how to ask for a change, not who holds them. */

import { useRef } from "preact/hooks";
import { useOwnKeys, useWidth } from "./hooks";
import { isBusy, isWaiting, useWidget } from "./state";
import { leastWidth } from "./views/columns";
import { Controls } from "./views/controls";
import { Editor } from "./views/editor";
import { Footer } from "./views/footer";
import { Alerts, Header } from "./views/header";
import { Picture } from "./views/picture";
import { Questions } from "./views/questions";
import { Story } from "./views/story";

/** The story's width beside the picture, with the space around it. Also in the style sheet. */
const STORY = 262;
const NARROW = 720;

export function App({ extendCurve }: { extendCurve: () => void }) {
  const { traits, payload, label, shows } = useWidget();
  const root = useRef<HTMLDivElement>(null);
  const width = useWidth(root);
  useOwnKeys(root);
  const fits = width >= NARROW && width - STORY - 24 >= leastWidth(payload, traits.view);
  const beside = shows("story") && fits;
  const working = isBusy(traits) || isWaiting(traits);
  const done = traits._progress;
  // The still picture is for readers without a kernel. It shows again if this view goes.
  const still = `.${CSS.escape(traits._marker || "sparx-still")}`;
  const state = `${beside ? "" : " sparx-stacked"}${isBusy(traits) ? " sparx-stale" : ""}`;
  return (
    <div ref={root} class={`sparx${state}`} aria-busy={working}>
      {shows("verdict") && <Header />}
      <Controls extendCurve={working ? undefined : extendCurve} />
      <Alerts />
      <div class="sparx-body">
        <div class="sparx-stage">
          {width > 0 && <Picture room={width - 24 - (beside ? STORY : 0)} />}
          <Footer />
          <div class="sparx-busy" role="status" data-later={done === null ? label("waiting") : ""}>
            {working && label("working")}
            {done !== null && <progress value={done} aria-label={label("working")} />}
          </div>
        </div>
        {shows("story") && <Story />}
      </div>
      <Questions />
      <Editor />
      <style>{`${still}, .jp-OutputArea-child:has(${still}) { display: none }`}</style>
    </div>
  );
}
