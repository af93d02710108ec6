/** The graph or the clouds, as one SVG. */

import { fill, html, keepingFocus, setAttributes, svg } from "../dom";
import type { Link, Payload, Step, Traits } from "../protocol";
import { shorten } from "../text";
import { arrange, type Box } from "./columns";
import { arrangeGallery } from "./gallery";
import { drawLinks } from "./links";
import { text } from "./shapes";
import { createZoom } from "./zoom";

const HEADING = { size: 11, weight: 500 };

export function createPicture(select: (node: string) => void) {
  const canvas = svg("svg", { class: "sparx-canvas", role: "group" });
  const zoom = createZoom(canvas);
  const element = html("div", { class: "sparx-picture" }, canvas, zoom.element);
  let nodes = new Map<string, SVGElement>();
  let links = new Map<Link, SVGElement>();
  let step: Step | undefined;
  let showOnPhoto: ((node?: string | null) => void) | undefined;

  function light(lit: (node: string) => boolean, through: (link: Link) => boolean): void {
    for (const [id, group] of nodes) group.classList.toggle("sparx-dim", !lit(id));
    for (const [link, path] of links) path.classList.toggle("sparx-dim", !through(link));
  }

  function lightStep(): void {
    showOnPhoto?.(step?.about);
    const named = new Set(step?.nodes);
    const lit = (id: string) => named.size === 0 || named.has(id);
    light(lit, (link) => lit(link.source) && lit(link.target));
  }

  function lightAround(id: string): void {
    showOnPhoto?.(id);
    const touches = (link: Link) => link.source === id || link.target === id;
    const near = new Set([...links.keys()].filter(touches).flatMap((l) => [l.source, l.target]));
    light((other) => other === id || near.has(other), touches);
  }

  function drawBox({ x, y, node, title, parts }: Box): SVGElement {
    const place = { transform: `translate(${x},${y})` };
    const group = svg("g", place, svg("title", {}, title), ...parts);
    if (!node) return group;
    setAttributes(group, {
      class: `sparx-node${node.silent ? " sparx-silent" : ""}`,
      role: "button",
      tabindex: 0,
      "data-key": node.id,
      "data-kind": node.kind,
    });
    group.addEventListener("click", () => select(node.id));
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      select(node.id);
    });
    group.addEventListener("pointerenter", () => lightAround(node.id));
    group.addEventListener("pointerleave", lightStep);
    nodes.set(node.id, group);
    return group;
  }

  function draw(payload: Payload, view: Traits["view"], stop: number, available: number): void {
    const gallery = payload.photo ? arrangeGallery(payload, available) : undefined;
    const { width, height, columns } = gallery ?? arrange(payload, view, available);
    showOnPhoto = gallery?.show;
    const boxes = columns.flatMap((column) => column.boxes);
    const byId = new Map(boxes.flatMap((box) => (box.node ? [[box.node.id, box] as const] : [])));
    nodes = new Map();
    links =
      gallery?.links ??
      drawLinks(
        payload.links.filter((link) => link.stop <= stop),
        byId,
      );
    const headings = columns.map(({ heading, x, width }, depth) => {
      const flush = view === "graph" && depth === 0;
      const style = { "text-anchor": flush ? "end" : "middle", class: "sparx-muted" };
      const label = shorten(heading, width + 30, HEADING);
      return text(label, flush ? x + width - 11 : x + width / 2, 13, HEADING, style);
    });
    canvas.setAttribute("aria-label", payload.labels[view] ?? view);
    zoom.frame(width, height, payload.labels);
    keepingFocus(canvas, () => fill(canvas, ...headings, ...links.values(), ...boxes.map(drawBox)));
  }

  function highlight(current: Step | undefined): void {
    step = current;
    for (const [id, group] of nodes) group.setAttribute("aria-pressed", String(id === step?.about));
    lightStep();
  }

  return { element, zoom: zoom.element, draw, highlight };
}
