/** The whole of a `QAFWidget`: the editor, with its title and its traits. */

import { useRef } from "preact/hooks";
import { useOldStill, useOwnKeys, useStill, useWidth } from "../hooks";
import type { PlainDebate, Sheet } from "../protocol";
import { Downloads } from "../views/downloads";
import { DebateEditor, type History } from "./editor";
import { wording } from "./words";

interface Props {
  traits: {
    _debate: PlainDebate;
    _sheet: Sheet;
    _marker: string;
    _still_version: number;
    selected: string | null;
    step: number | null;
    title: string;
    error: string;
  };
  change: (traits: Record<string, unknown>) => void;
  send: (message: string) => void;
  dead: boolean;
}

export function DebateApp({ traits, change, send, dead }: Props) {
  const { _debate, _sheet, selected, step, title, error } = traits;
  const root = useRef<HTMLDivElement>(null);
  useOwnKeys(root);
  const { still, hiding } = useStill(traits._marker, !dead && send, [_debate, selected, step]);
  const oldStill = useOldStill(still, traits._still_version, false) && !dead;
  const histories = useRef(new Map<string, History>()).current;
  const say = wording(_sheet.words);
  return (
    <div ref={root} class="sparx" lang={_sheet.words.language}>
      {title && <div class="sparx-heading">{title}</div>}
      <div role="alert">
        {dead && <div class="sparx-error">{say("dead")}</div>}
        {error && <div class="sparx-error">{error}</div>}
      </div>
      <DebateEditor
        debate={_debate}
        sheet={_sheet}
        histories={histories}
        width={useWidth(root)}
        picked={selected}
        update={step}
        change={({ debate, picked, update }) => {
          const changes = Object.entries({ _debate: debate, selected: picked, step: update });
          change(Object.fromEntries(changes.filter(([, value]) => value !== undefined)));
        }}
      />
      {oldStill && <div class="sparx-warning">{say("ui.old_still")}</div>}
      {/* A saved page has no marker, and no Python to make a download. */}
      {traits._marker && !dead && (
        <div class="sparx-ask">
          <Downloads label={(key) => say(`ui.${key}`)} download={send} />
        </div>
      )}
      <style>{hiding}</style>
    </div>
  );
}
