/** The reasons, the graph, the clouds or the parts of a photo, as one SVG. */

import { useMemo, useState } from "preact/hooks";
import type { LinkPayload, Picture } from "../protocol";
import { currentStep, currentStop, selecting, speaksOf, useWidget } from "../state";
import { arrange, type Box, leastWidth } from "./columns";
import { arrangeGallery, Photo } from "./gallery";
import { LinkPath } from "./links";
import { arrangeReasons } from "./reasons";
import { Zoomable } from "./zoom";

export function Drawing({ picture, room }: { picture: Picture; room: number }) {
  const { traits, payload, change } = useWidget();
  const [view, stop, step] = [traits.view, currentStop(traits), currentStep(traits)];
  const { width, height, headings, boxes, paths } = useMemo(() => {
    if (picture.photo) return arrangeGallery(picture, room);
    if (picture.sides) {
      const width = Math.max(room, leastWidth(picture, view));
      return arrangeReasons(picture, picture.sides, step?.about ?? null, width);
    }
    // A link that the step speaks of is drawn, however weak it is.
    const ofRule = picture.rules.some(({ id }) => id === step?.about);
    const told = ({ source, target }: LinkPayload) =>
      (ofRule || [source, target].includes(step?.about ?? "")) &&
      [source, target].every((end) => step?.nodes.includes(end));
    const shown = (link: LinkPayload) => link.stop <= stop || told(link);
    return arrange(picture, view, shown, room, payload.labels.effect, payload.views.reasons);
  }, [payload, picture, view, stop, step, room]);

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
      {picture.photo && <Photo {...picture} about={hovered ?? step?.about} />}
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
