/** Above a debate, where nothing can push it away: add an argument or a relation, and go back. */

import { useState } from "preact/hooks";
import { Button, Select } from "../views/inputs";
import type { Editing } from "./editor";

export function Toolbar({
  editing,
  undo,
  reset,
}: {
  editing: Editing;
  undo?: () => void;
  reset?: () => void;
}) {
  const { all, edits, apply, pick, say } = editing;
  const ids = all.map(({ id }) => id);
  const [name, setName] = useState("");
  const [chosen, setChosen] = useState<{ from?: string; to?: string }>({});
  const known = (id?: string) => ids.find((each) => each === id);
  const ends = {
    from: known(chosen.from) ?? ids[0] ?? "",
    to: known(chosen.to) ?? ids.at(-1) ?? "",
  };

  function add(): void {
    if (!apply(edits.add(name.trim()))) return;
    setChosen({ from: name.trim(), to: ends.to });
    setName("");
  }
  const relate = (key: string, weight: number) => (
    <Button
      onClick={() =>
        apply(edits.relate(ends.from, ends.to, weight)) &&
        pick({ source: ends.from, target: ends.to })
      }
    >
      {say(key)}
    </Button>
  );
  return (
    <div class="sparx-tools">
      <div>
        <input
          type="text"
          aria-label={say("name")}
          placeholder={say("name")}
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
          onKeyDown={({ key, isComposing }) => key === "Enter" && !isComposing && add()}
        />
        <Button onClick={add}>{say("add")}</Button>
      </div>
      <div>
        {(["from", "to"] as const).map((end) => (
          <label class="sparx-control">
            {say(end)}
            <Select
              options={ids}
              value={ends[end]}
              choose={(at) => setChosen({ ...ends, [end]: ids[at] })}
            />
          </label>
        ))}
        {relate("add_support", 1)}
        {relate("add_attack", -1)}
      </div>
      <div>
        <Button aria-disabled={!undo} onClick={undo}>
          {say("undo")}
        </Button>
        <Button aria-disabled={!reset} onClick={reset}>
          {say("reset")}
        </Button>
      </div>
    </div>
  );
}
