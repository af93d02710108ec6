/** Pan and zoom. The plain wheel and a vertical swipe always stay with the page. */

import { button, html, setAttributes } from "../dom";

const MOST = 6;
const STEP = 1.4;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function createZoom(canvas: SVGSVGElement) {
  /** The picture's size, and the top left of the view as a share of it. */
  let [width, height, scale, left, top] = [1, 1, 1, 0, 0];

  function show(): void {
    const within = (share: number) => Math.max(0, Math.min(1 - 1 / scale, share));
    [left, top] = [within(left), within(top)];
    canvas.setAttribute(
      "viewBox",
      `${left * width} ${top * height} ${width / scale} ${height / scale}`,
    );
    canvas.classList.toggle("sparx-zoomed", scale > 1);
  }

  /** Zoom about a point of the view, given as shares of it. */
  function zoom(factor: number, x = 0.5, y = 0.5): void {
    const next = Math.max(1, Math.min(MOST, scale * factor));
    [left, top, scale] = [left + x / scale - x / next, top + y / scale - y / next, next];
    show();
  }

  function pan(x: number, y: number): void {
    [left, top] = [left + x / scale, top + y / scale];
    show();
  }

  canvas.addEventListener("wheel", (event) => {
    if (!(event.ctrlKey || event.metaKey) || element.hidden) return;
    event.preventDefault();
    const box = canvas.getBoundingClientRect();
    const factor = STEP ** Math.max(-1, Math.min(1, -event.deltaY / 60));
    zoom(factor, (event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height);
  });

  let drag: { x: number; y: number; moved: boolean } | null = null;
  canvas.addEventListener("pointerdown", ({ clientX, clientY }) => {
    drag = scale > 1 ? { x: clientX, y: clientY, moved: false } : null;
  });
  canvas.addEventListener("pointermove", ({ clientX, clientY, buttons, pointerId }) => {
    if (!drag || !buttons) return;
    if (!drag.moved && Math.hypot(clientX - drag.x, clientY - drag.y) < 4) return;
    // Capturing also sends the click that ends a drag to the canvas, not to a node.
    canvas.setPointerCapture(pointerId);
    const box = canvas.getBoundingClientRect();
    pan((drag.x - clientX) / box.width, (drag.y - clientY) / box.height);
    drag = { x: clientX, y: clientY, moved: true };
  });

  const buttons = {
    zoom_out: button("−", () => zoom(1 / STEP)),
    zoom_in: button("+", () => zoom(STEP)),
    zoom_fit: button("↺", () => zoom(0)),
  };
  const element = html("div", { class: "sparx-zoom" }, ...Object.values(buttons));
  for (const part of [canvas, element] as GlobalEventHandlers[]) {
    part.addEventListener("keydown", (event) => {
      const way = ARROWS[event.key];
      if (!way || scale === 1) return;
      event.preventDefault();
      pan(way[0] / 5, way[1] / 5);
    });
  }

  function frame(across: number, down: number, labels: Record<string, string>): void {
    [width, height] = [across, down];
    for (const [key, each] of Object.entries(buttons)) {
      setAttributes(each, { "aria-label": labels[key], title: labels[key] });
    }
    show();
  }

  return { element, frame };
}
