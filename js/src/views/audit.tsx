/** An audit's findings: cards for subgroups, a table of groups, and bars for what makes a gap. */

import { useEffect, useRef } from "preact/hooks";
import { useOwnKeys, useStill } from "../hooks";
import type { AuditCard, AuditEffects, AuditGroups, AuditPayload } from "../protocol";
import type { Change } from "../state";
import { Button } from "./inputs";

interface Props {
  audit: AuditPayload;
  selected: string | null;
  error: string;
  marker: string;
  dead: boolean;
  change: Change;
  send: (message: string) => void;
}

/** What opens the case of a finding. Without a kernel, there is none. */
type Opener = false | ((id: string) => { "aria-pressed": boolean; onClick: () => void });

function Effects({ title, columns, bars }: AuditEffects) {
  return (
    <table class="sparx-parts">
      <caption dir="auto">{title}</caption>
      {columns.length > 0 && (
        <tr>
          <td />
          {columns.map((column) => (
            <th scope="col" colSpan={2}>
              {column}
            </th>
          ))}
        </tr>
      )}
      {bars.map(({ label, amounts, sizes }) => (
        <tr>
          <th scope="row" dir="auto">
            {label}
          </th>
          {sizes.map((size, column) => (
            <>
              <td>{amounts[column]}</td>
              <td class="sparx-signed">
                <i
                  data-below={size < 0}
                  style={{
                    width: `${50 * Math.abs(size)}%`,
                    left: `${50 + 50 * Math.min(size, 0)}%`,
                  }}
                />
              </td>
            </>
          ))}
        </tr>
      ))}
    </table>
  );
}

function Card({ card, opens, label }: { card: AuditCard; opens: Opener; label: string }) {
  const own = opens ? opens(card.id) : undefined;
  return (
    <div class="sparx-finding" data-key={card.id} data-wide={!!card.effects}>
      <div class="sparx-finding-main">
        <div class="sparx-muted">
          <b>{card.id}</b> {card.cases}
        </div>
        <ul>
          {card.conditions.map((condition) => (
            <li dir="auto">{condition}</li>
          ))}
        </ul>
        {card.bars.map(({ label, amounts, sizes }) => (
          <div class="sparx-rate">
            <span dir="auto">{label}</span> <b>{amounts[0]}</b>
            <i style={{ "--size": `${100 * (sizes[0] ?? 0)}%` }} />
          </div>
        ))}
        {card.sentence && <p>{card.sentence}</p>}
        {own && (
          <Button {...own} aria-label={`${label}: ${card.id}`}>
            {label}
          </Button>
        )}
      </div>
      {card.effects && <Effects {...card.effects} />}
    </div>
  );
}

interface GroupsProps {
  groups: AuditGroups;
  opens: Opener;
  labels: Record<string, string>;
  change: Change;
}

function Groups({ groups: { header, rows, pair, gap }, opens, labels, change }: GroupsProps) {
  // Choosing the group of the other side swaps the two.
  const choose = (side: number, index: number) => {
    const next =
      pair[1 - side] === index
        ? [...pair].reverse()
        : pair.map((own, at) => (at === side ? index : own));
    change({ pair: next.map((each) => rows[each]?.name ?? "") });
  };
  return (
    <>
      <div class="sparx-group-scroll">
        <table class="sparx-groups">
          <tr>
            <td />
            {header.map((heading) => (
              <th scope="col">{heading}</th>
            ))}
          </tr>
          {rows.map(({ id, name, cells }) => (
            <tr data-key={id}>
              <th scope="row" dir="auto">
                {opens ? (
                  <Button {...opens(id)} title={labels.open}>
                    {name}
                  </Button>
                ) : (
                  name
                )}
              </th>
              {cells.map(([value, interval]) => (
                <td>
                  {value}
                  <div class="sparx-muted">{interval}</div>
                </td>
              ))}
            </tr>
          ))}
        </table>
      </div>
      {opens && rows.length > 2 && (
        <div class="sparx-pair">
          {[labels.compare, labels.with].map((text, side) => (
            <label class="sparx-control">
              {text}
              <select onChange={({ currentTarget }) => choose(side, currentTarget.selectedIndex)}>
                {rows.map(({ name }, index) => (
                  <option selected={index === pair[side]}>{name}</option>
                ))}
              </select>
            </label>
          ))}
        </div>
      )}
      <Effects {...gap} />
    </>
  );
}

export function AuditApp({ audit, selected, error, marker, dead, change, send }: Props) {
  const [root, end] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const { labels } = audit;
  const clicked = useRef(false);
  useOwnKeys(root);
  const { hiding } = useStill(marker, false, []);
  // The case opens below the findings, which may be taller than the window.
  useEffect(() => {
    if (selected && clicked.current) end.current?.scrollIntoView({ block: "center" });
    clicked.current = false;
  }, [selected]);
  const opens: Opener =
    audit.live &&
    !dead &&
    ((id) => ({
      "aria-pressed": id === selected,
      onClick: () => {
        clicked.current = true;
        change({ selected: id === selected ? null : id });
      },
    }));
  return (
    <div ref={root} class="sparx sparx-audit" lang={audit.language}>
      <div class="sparx-verdict">
        <strong>{audit.headline}</strong>
        <div class="sparx-muted">{audit.subline}</div>
      </div>
      <div role="alert">
        {dead && <div class="sparx-error">{labels.dead}</div>}
        {error && <div class="sparx-error">{`${labels.failed} ${error}`}</div>}
      </div>
      {audit.sections.map(({ title, sentences, cards, groups, effects, notes }) => (
        <section aria-label={title}>
          <div class="sparx-section-title" dir="auto">
            {title}
          </div>
          {sentences.map((sentence) => (
            <p>{sentence}</p>
          ))}
          <div class="sparx-findings">
            {cards.map((card) => (
              <Card {...{ card, opens }} label={labels.open ?? ""} />
            ))}
          </div>
          {groups && <Groups {...{ groups, opens, labels, change }} />}
          {effects && <Effects {...effects} />}
          {notes.length > 0 && <p class="sparx-muted">{notes.join(" ")}</p>}
        </section>
      ))}
      <div ref={end} class="sparx-audit-end">
        <span class="sparx-muted">{audit.notes.join(" ")}</span>
        <b role="status">{selected && opens && !error && labels.below}</b>
        {opens && (
          <div class="sparx-download" role="group" aria-label={labels.download}>
            <span class="sparx-muted">{labels.download}</span>
            <Button onClick={() => send("page")}>{labels.page}</Button>
          </div>
        )}
      </div>
      <style>{hiding}</style>
    </div>
  );
}
