/** The picture of a debate, in which every number can be dragged or nudged with the arrow keys. */

import type { TargetedPointerEvent } from "preact";
import { useRef } from "preact/hooks";
import type { GraphNode, LinkPayload } from "../protocol";
import { widthOf } from "../text";
import { arrange, type Box, type Columns } from "../views/columns";
import { LinkPath, type Path } from "../views/links";
import { side, text } from "../views/shapes";
import type { Editing } from "./editor";
import { type Edited, joins } from "./edits";
import { keyOf, placeLabels } from "./labels";
import type { Placed } from "./semantics";
import { amount, signed } from "./words";

const FEW_LINKS = 10;
const WEIGHT = { size: 11.5, weight: 700 };
const WAYS: Record<string, number> = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };

export function columnsOf({ all, debate, states, strengths, say }: Editing): Columns {
  function node({ id, label, depth }: Placed): GraphNode {
    const [value, shown] = [amount(strengths.get(id) ?? 0), { id, label: label || id, title: id }];
    if (!depth)
      return { ...shown, kind: "feature", effect: { amount: value, supports: null, size: 0 } };
    const remark = say("base", { score: amount(states[0]?.get(id) ?? 0) });
    return { ...shown, kind: "argument", badge: label ? id : "", value, remark };
  }
  const largest = Math.max(2, ...debate.relations.map(({ weight }) => Math.abs(weight)));
  const links = debate.relations.map(({ source, target, weight }): LinkPayload => {
    const label = signed(weight);
    const title = say(weight < 0 ? "attack" : "support", { source, target });
    return {
      source,
      target,
      supports: weight >= 0,
      width: Math.abs(weight) / largest,
      stop: 0,
      title,
      label,
    };
  });
  return {
    layers: states.map((_, depth) => all.filter((each) => each.depth === depth).map(node)),
    headings: states.map((_, layer) => say(layer ? "layer" : "inputs", { layer })),
    links,
  };
}

export function Canvas({
  editing,
  columns,
  room,
  least,
}: {
  editing: Editing;
  columns: Columns;
  room: number;
  least: number;
}) {
  const { all, debate, strengths, changed, picked, relation, edits, apply, pick, say } = editing;
  const { width, height, headings, boxes, paths } = arrange(
    columns,
    "graph",
    () => true,
    Math.max(room, least),
    say("strength"),
  );
  const choices = useRef(new Map<string, number>()).current;
  const drag = useRef<{ x: number; value: number; moved: boolean } | null>(null);

  /** What makes an element a slider. A pixel, and a key, move its value by one `step`. */
  function slider(
    name: string,
    value: number,
    step: number,
    edit: (value: number) => Edited,
    choose: () => void,
  ) {
    const to = (from: number, steps: number) => edit(Number((from + steps * step).toFixed(2)));
    return {
      role: "slider" as const,
      tabindex: 0,
      "aria-label": name,
      "aria-valuenow": value,
      "aria-valuemin": Math.min(value, -5),
      "aria-valuemax": Math.max(value, 5),
      onFocus: choose,
      onPointerDown(event: TargetedPointerEvent<SVGGElement>) {
        event.currentTarget.setPointerCapture(event.pointerId);
        drag.current = { x: event.clientX, value, moved: false };
        choose();
      },
      onPointerMove({ clientX, buttons }: PointerEvent) {
        const from = drag.current;
        if (!from || !buttons || (!from.moved && Math.abs(clientX - from.x) < 4)) return;
        apply(to(from.value, (clientX - from.x) / 5), from.moved);
        from.moved = true;
      },
      onLostPointerCapture() {
        drag.current = null;
      },
      onKeyDown(event: KeyboardEvent) {
        const way = WAYS[event.key];
        if (!way) return;
        event.preventDefault();
        apply(to(value, way), event.repeat);
      },
    };
  }

  const touches = ({ source, target }: LinkPayload) =>
    relation ? joins(relation, { source, target }) : source === picked || target === picked;
  const focused = !!relation || picked !== null;

  function drawn({ x, y, width, height, node, content }: Box) {
    const own = all.find(({ id }) => id === node?.id);
    if (!own) return null;
    const [field, value] = own.depth
      ? (["bias", own.bias] as const)
      : (["value", own.value ?? 0] as const);
    const name = `${own.id}: ${say(`field.${field}`)}`;
    const share = Math.min(
      1,
      Math.abs(strengths.get(own.id) ?? 0) / Math.max(1, ...[...strengths.values()].map(Math.abs)),
    );
    return (
      <g
        key={own.id}
        class={`sparx-node${own.id === picked ? " sparx-picked" : ""}`}
        data-key={own.id}
        data-strength={strengths.get(own.id)}
        transform={`translate(${x},${y})`}
        {...slider(
          name,
          value,
          own.depth ? 0.1 : 0.05,
          (to) => edits[field](own, to),
          () => pick(own.id),
        )}
      >
        {content}
        {own.depth > 0 && (
          <rect
            class="sparx-gauge"
            x={8}
            y={height - 4.5}
            width={(width - 16) * share}
            height={2.5}
          />
        )}
      </g>
    );
  }

  const depthOf = (id: string) => all.find((each) => each.id === id)?.depth;
  const counts = new Map<number | undefined, number>();
  for (const { source } of debate.relations) {
    counts.set(depthOf(source), (counts.get(depthOf(source)) ?? 0) + 1);
  }
  const few = ({ link }: Path) => (counts.get(depthOf(link.source)) ?? 0) <= FEW_LINKS;
  /** Weights are written where they have room: in a layer of few links, or around what is picked. */
  const written = (path: Path) =>
    few(path) || touches(path.link) || path.link.target === relation?.target;
  /** Links that meet at one node are furthest apart at their other ends. */
  const wanted = (path: Path) => (few(path) ? 0.5 : path.link.source === picked ? 1 : 0);

  function weight([path, [x, y]]: [Path, [number, number]]) {
    const { link } = path;
    const own = debate.relations.find((each) => joins(each, link));
    const marked = changed.some((each) => joins(each, link));
    if (!own) return null;
    const room = widthOf(link.label ?? "", WEIGHT) + 8;
    return (
      <g
        key={keyOf(path)}
        class={`sparx-weight${marked ? " sparx-changed" : ""}${relation && touches(link) ? " sparx-picked" : ""}`}
        data-key={`${link.source} → ${link.target}`}
        {...slider(
          link.title,
          own.weight,
          0.1,
          (to) => edits.weight(own, to),
          () => pick(own),
        )}
      >
        <rect x={x - room / 2} y={y - 8} width={room} height={16} rx={5} />
        {text(link.label, x, y + 4, WEIGHT, {
          "text-anchor": "middle",
          class: side(link.supports),
        })}
      </g>
    );
  }

  return (
    <div class={`sparx-picture${width > room + 1 ? " sparx-scrolls" : ""}`}>
      <svg
        class="sparx-canvas"
        style={{ width }}
        role="group"
        aria-label={say("picture")}
        viewBox={`0 0 ${width} ${height + 12}`}
      >
        <rect width={width} height={height} fill="transparent" onPointerDown={() => pick(null)} />
        {headings}
        {paths.map((path) => (
          <LinkPath {...path} dim={focused && !touches(path.link) && paths.length > FEW_LINKS} />
        ))}
        {boxes.map(drawn)}
        {[...placeLabels(paths.filter(written), wanted, choices)]
          .sort(([a], [b]) => keyOf(a).localeCompare(keyOf(b)))
          .map(weight)}
      </svg>
    </div>
  );
}
