/** The whole of a `QAFWidget`: the editor, with its title and its traits. */

import { useRef } from "preact/hooks";
import { useOwnKeys, useStill, useWidth } from "../hooks";
import type { PlainDebate, Sheet } from "../protocol";
import { DebateEditor } from "./editor";

interface Props {
  traits: {
    _debate: PlainDebate;
    _sheet: Sheet;
    _marker: string;
    selected: string | null;
    step: number | null;
    title: string;
    error: string;
  };
  change: (traits: Record<string, unknown>) => void;
  send: (message: string) => void;
}

export function DebateApp({ traits, change, send }: Props) {
  const { _debate, _sheet, selected, step, title, error } = traits;
  const root = useRef<HTMLDivElement>(null);
  useOwnKeys(root);
  const { hiding } = useStill(traits._marker, send, [_debate, selected, step]);
  return (
    <div ref={root} class="sparx" lang={_sheet.words.language}>
      {title && <div class="sparx-heading">{title}</div>}
      <div role="alert">{error && <div class="sparx-error">{error}</div>}</div>
      <DebateEditor
        debate={_debate}
        sheet={_sheet}
        width={useWidth(root)}
        picked={selected}
        update={step}
        change={({ debate, picked, update }) => {
          const changes = Object.entries({ _debate: debate, selected: picked, step: update });
          change(Object.fromEntries(changes.filter(([, value]) => value !== undefined)));
        }}
      />
      <style>{hiding}</style>
    </div>
  );
}
