/** Faithfulness against size, drawn above the size slider so that each point is over its stop. */

import { fill, setAttributes, svg } from "../dom";
import type { Curve } from "../protocol";

/** The slider's width, and half of its thumb. Also in the style sheet. */
const [WIDTH, INSET, HEIGHT] = [104, 6, 20];

export function createCurve() {
  const element = svg("svg", { class: "sparx-curve", width: WIDTH, height: HEIGHT, role: "img" });

  function update({ points, enough }: Curve, name: string, size: number, largest: number): void {
    const x = (count: number) => INSET + ((count - 1) / (largest - 1 || 1)) * (WIDTH - 2 * INSET);
    const y = (height: number) => HEIGHT - 3 - height * (HEIGHT - 6);
    const line = points.map((point) => `${x(point.size)},${y(point.height)}`).join(" ");
    setAttributes(element, { "aria-label": `${name}. ${points.map((p) => p.title).join(". ")}` });
    fill(
      element,
      points.length > 0 && svg("path", { d: `M0,${y(enough)}H${WIDTH}` }),
      svg("polyline", { points: line }),
      ...points.map((point) =>
        svg(
          "circle",
          {
            cx: x(point.size),
            cy: y(point.height),
            r: point.size === size ? 3 : 2,
            "data-faithful": String(point.faithful),
          },
          svg("title", {}, point.title),
        ),
      ),
    );
  }

  return { element, update };
}
