/** The reasons, the graph, the clouds or the parts of a photo, as one SVG. */

import { useMemo, useState } from "preact/hooks";
import type { LinkPayload, Picture, StepPayload } from "../protocol";
import {
  currentStep,
  currentStop,
  inEffects,
  selecting,
  speaksOf,
  type Traits,
  useWidget,
} from "../state";
import { arrangeClouds } from "./cloud_grid";
import { arrange, type Box, type Layout, leastWidth } from "./columns";
import { arrangeDebate, arrangeWaiting, leastDebateWidth } from "./effects";
import { arrangeGallery, Photo } from "./gallery";
import { LinkPath } from "./links";
import { useGlide, useHeldOrder } from "./motion";
import { arrangeReasons, roomyWidth } from "./reasons";
import { Zoomable } from "./zoom";

/** How many layers of arguments a graph has, or will have once it is fitted. */
function depthOf({ clusters }: Traits, picture?: Picture): number {
  if (picture) return picture.layers.length - 2;
  return Array.isArray(clusters) ? clusters.filter(Boolean).length : 1;
}

/** The width that a picture should have if the story is to stand beside it. */
export function wantedWidth(traits: Traits, picture?: Picture): number {
  if (picture?.sides) return roomyWidth(picture);
  if (picture && !inEffects(picture)) return 1.25 * leastWidth(picture, traits.view);
  return traits.view === "clouds" ? 0 : 1.45 * leastDebateWidth(depthOf(traits, picture));
}

function layOut(
  traits: Traits,
  picture: Picture | undefined,
  step: StepPayload | undefined,
  room: number,
): Layout {
  const { view, _payload: payload } = traits;
  const { labels, views } = payload;
  const depth = depthOf(traits, picture);
  const width = Math.max(room, leastDebateWidth(depth));
  if (!picture) {
    const words = [labels.facts ?? "", labels.fitting ?? ""];
    return arrangeWaiting(views.reasons?.layers[0] ?? [], words, width, depth);
  }
  if (picture.photo) return arrangeGallery(picture, room);
  if (picture.sides) {
    const width = Math.max(room, leastWidth(picture, view));
    return arrangeReasons(picture, picture.sides, step?.about ?? null, width);
  }
  // A link that the step speaks of is drawn, however weak it is.
  const [stop, ofRule] = [currentStop(traits), picture.rules.some(({ id }) => id === step?.about)];
  const told = ({ source, target }: LinkPayload) =>
    (ofRule || [source, target].includes(step?.about ?? "")) &&
    [source, target].every((end) => step?.nodes.includes(end));
  const shown = (link: LinkPayload) => link.stop <= stop || told(link);
  if (!inEffects(picture)) return arrange(picture, view, shown, room, labels.effect, views.reasons);
  if (view === "clouds") return arrangeClouds(picture, views.reasons, room);
  return arrangeDebate(
    picture,
    views.reasons?.layers[0]?.length ?? 1,
    shown,
    picture.stops[stop]?.graph ?? "",
    width,
  );
}

/** While it is `held`, as during a drag, every node keeps its place. */
export function Drawing({ room, held }: { room: number; held: boolean }) {
  const { traits, payload, picture: latest, change } = useWidget();
  const [view, stop, step] = [traits.view, currentStop(traits), currentStep(traits)];
  const debate = view === "graph" && (!latest || inEffects(latest));
  const picture = useHeldOrder(latest, held && debate);
  const layout = useMemo(
    () => layOut(traits, picture, step, room),
    [payload, picture, view, stop, step, room, held],
  );
  const { width, height, headings, boxes, paths } = useGlide(layout, debate, held && debate);

  // The node under the pointer lights its neighbours, and otherwise the step lights its own.
  const [pointed, setPointed] = useState<string>();
  const hovered = boxes.some(({ node }) => node && node.id === pointed) ? pointed : undefined;
  const touches = ({ source, target }: LinkPayload) => source === hovered || target === hovered;
  const near = paths.flatMap(({ link }) => (touches(link) ? [link.source, link.target] : []));
  const told = step && speaksOf(step, view) ? step.nodes : [];
  const named = new Set(hovered ? [hovered, ...near] : told);
  const lit = (id: string) => named.size === 0 || named.has(id);
  const through = (link: LinkPayload) =>
    hovered ? touches(link) : lit(link.source) && lit(link.target);

  function drawn({ x, y, node, title, content }: Box) {
    const select = () => node && change(selecting(traits, node.id));
    const button = node && {
      class: `sparx-node${node.silent ? " sparx-silent" : ""}${lit(node.id) ? "" : " sparx-dim"}`,
      role: "button" as const,
      tabindex: 0,
      "aria-pressed": node.id === step?.about,
      "data-key": node.id,
      "data-kind": node.kind,
      onClick: select,
      onKeyDown: (event: KeyboardEvent) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        select();
      },
      onPointerEnter: () => setPointed(node.id),
      onPointerLeave: () => setPointed(undefined),
    };
    return (
      <g key={node?.id ?? ""} transform={`translate(${x},${y})`} {...button}>
        <title>{title}</title>
        {content}
      </g>
    );
  }

  return (
    <Zoomable width={width} height={height} scrolls={width > room + 1}>
      {headings}
      {picture?.photo && <Photo {...picture} about={hovered ?? step?.about} />}
      {paths.map((path) => (
        <LinkPath
          key={`${path.link.source} ${path.link.target}`}
          {...path}
          dim={!through(path.link)}
        />
      ))}
      {boxes.map(drawn)}
    </Zoomable>
  );
}
