/** Pan and zoom. The plain wheel and a vertical swipe always stay with the page. */

import type { ComponentChildren, TargetedPointerEvent, TargetedWheelEvent } from "preact";
import { useRef, useState } from "preact/hooks";
import { useKeptFocus } from "../hooks";
import { useWidget } from "../state";
import { Button } from "./inputs";

const MOST = 6;
const STEP = 1.4;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The top left of the view as a share of the picture, kept inside it. */
function within(scale: number, left: number, top: number) {
  const clamp = (share: number) => Math.max(0, Math.min(1 - 1 / scale, share));
  return { scale, left: clamp(left), top: clamp(top) };
}

interface Canvas {
  width: number;
  height: number;
  /** Whether it is wider than its place. It then keeps its size, so that its text does. */
  scrolls: boolean;
  children: ComponentChildren;
}

export function Zoomable({ width, height, scrolls, children }: Canvas) {
  const { traits, label, shows } = useWidget();
  const [{ scale, left, top }, setView] = useState(within(1, 0, 0));
  const drag = useRef<{ x: number; y: number; moved: boolean } | null>(null);

  /** Zoom about a point of the view, given as shares of it. */
  function zoom(factor: number, x = 0.5, y = 0.5): void {
    const next = Math.max(1, Math.min(MOST, scale * factor));
    setView(within(next, left + x / scale - x / next, top + y / scale - y / next));
  }
  const pan = (x: number, y: number) => setView(within(scale, left + x / scale, top + y / scale));

  function onWheel(event: TargetedWheelEvent<SVGSVGElement>): void {
    if (!(event.ctrlKey || event.metaKey) || !shows("zoom")) return;
    event.preventDefault();
    const box = event.currentTarget.getBoundingClientRect();
    const factor = STEP ** Math.max(-1, Math.min(1, -event.deltaY / 60));
    zoom(factor, (event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height);
  }

  function onPointerDown({ clientX: x, clientY: y }: PointerEvent): void {
    drag.current = scale > 1 ? { x, y, moved: false } : null;
  }

  function onPointerMove(event: TargetedPointerEvent<SVGSVGElement>): void {
    const [from, x, y] = [drag.current, event.clientX, event.clientY];
    if (!from || !event.buttons || (!from.moved && Math.hypot(x - from.x, y - from.y) < 4)) return;
    // Capturing also sends the click that ends a drag to the canvas, not to a node.
    event.currentTarget.setPointerCapture(event.pointerId);
    const box = event.currentTarget.getBoundingClientRect();
    pan((from.x - x) / box.width, (from.y - y) / box.height);
    drag.current = { x, y, moved: true };
  }

  function onKeyDown(event: KeyboardEvent): void {
    const way = ARROWS[event.key];
    if (!way || scale === 1) return;
    event.preventDefault();
    pan(way[0] / 5, way[1] / 5);
  }

  const button = (key: string, sign: string, factor: number) => (
    <Button
      aria-label={label(key)}
      title={label(key)}
      onClick={() => zoom(factor)}
      onKeyDown={onKeyDown}
    >
      {sign}
    </Button>
  );
  return (
    <div ref={useKeptFocus()} class={`sparx-picture${scrolls ? " sparx-scrolls" : ""}`}>
      <svg
        class={`sparx-canvas${scale > 1 ? " sparx-zoomed" : ""}`}
        style={{ width }}
        role="group"
        aria-label={label(traits.view)}
        viewBox={`${left * width} ${top * height} ${width / scale} ${height / scale}`}
        {...{ onWheel, onPointerDown, onPointerMove, onKeyDown }}
      >
        {children}
      </svg>
      {shows("zoom") && (
        <div class="sparx-zoom">
          {button("zoom_out", "−", 1 / STEP)}
          {button("zoom_in", "+", STEP)}
          {button("zoom_fit", "↺", 0)}
        </div>
      )}
    </div>
  );
}
