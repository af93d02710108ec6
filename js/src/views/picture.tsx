/** The graph, the clouds or the parts of a photo, as one SVG. */

import { useMemo, useState } from "preact/hooks";
import type { Link } from "../protocol";
import { currentStep, currentStop, selecting, useWidget } from "../state";
import { arrange, type Box } from "./columns";
import { arrangeGallery, Photo } from "./gallery";
import { LinkPath } from "./links";
import { Zoomable } from "./zoom";

export function Picture({ room }: { room: number }) {
  const { traits, payload, change } = useWidget();
  const [view, stop, step] = [traits.view, currentStop(traits), currentStep(traits)];
  const { width, height, headings, boxes, paths } = useMemo(
    () => (payload.photo ? arrangeGallery(payload, room) : arrange(payload, view, stop, room)),
    [payload, view, stop, room],
  );

  // The node under the pointer lights its neighbours, and otherwise the step lights its own.
  const [pointed, setPointed] = useState<string>();
  const hovered = boxes.some(({ node }) => node && node.id === pointed) ? pointed : undefined;
  const touches = ({ source, target }: Link) => source === hovered || target === hovered;
  const near = paths.flatMap(({ link }) => (touches(link) ? [link.source, link.target] : []));
  const named = new Set(hovered ? [hovered, ...near] : step?.nodes);
  const lit = (id: string) => named.size === 0 || named.has(id);
  const through = (link: Link) => (hovered ? touches(link) : lit(link.source) && lit(link.target));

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
    <Zoomable width={width} height={height}>
      {headings}
      {payload.photo && <Photo about={hovered ?? step?.about} />}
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
