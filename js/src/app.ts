/** One view of a debate. It knows the traits and how to ask for a change, not who holds them. */

import { fill, html } from "./dom";
import type { Host } from "./protocol";
import { currentStep, currentStop, isBusy, selecting } from "./state";
import { leastWidth } from "./views/columns";
import { createControls } from "./views/controls";
import { createHeader } from "./views/header";
import { createPicture } from "./views/picture";
import { createStory } from "./views/story";

/** The story's width beside the picture, with the space around it. Also in the style sheet. */
const STORY = 262;
const NARROW = 720;

export function mount(parent: HTMLElement, host: Host, signal: AbortSignal) {
  const { read, change } = host;
  const header = createHeader();
  const controls = createControls(read, change);
  const picture = createPicture((node) => change(selecting(read(), node)));
  const story = createStory(read, change);
  const footer = html("div", { class: "sparx-footer sparx-muted" });
  const busy = html("div", { class: "sparx-busy", role: "status" });
  const stage = html("div", { class: "sparx-stage" }, picture.element, footer, busy);
  const body = html("div", { class: "sparx-body" }, stage, story.element);
  const root = html(
    "div",
    { class: "sparx" },
    header.element,
    controls.element,
    header.alerts,
    body,
  );
  // A notebook takes arrows, Enter and letters for its own commands. Saving and running still pass.
  root.addEventListener("keydown", (event) => {
    const runs = event.shiftKey && event.key === "Enter";
    if (!(event.ctrlKey || event.metaKey || event.altKey || runs)) event.stopPropagation();
  });
  parent.append(root);

  const last = new Map<string, unknown[]>();
  /** Run `draw` only if one of the things that it shows has changed. */
  function when(part: string, inputs: unknown[], draw: () => void): void {
    if (last.get(part)?.every((input, index) => input === inputs[index])) return;
    last.set(part, inputs);
    draw();
  }

  function update(): void {
    const traits = read();
    const { _payload: payload, view, error } = traits;
    const stop = currentStop(traits);
    const width = root.clientWidth || 900;
    const beside = width >= NARROW && width - STORY - 24 >= leastWidth(payload, view);
    const room = width - 24 - (beside ? STORY : 0);
    root.classList.toggle("sparx-stacked", !beside);
    root.setAttribute("aria-busy", String(isBusy(traits)));
    busy.textContent = isBusy(traits) ? "Working…" : "";
    when("header", [payload, error], () => header.update(payload.verdict, error));
    when("picture", [payload, view, stop, room], () => {
      picture.draw(payload, view, stop, room);
      const key = (kind: string, label: string) =>
        html("span", { class: `sparx-key sparx-key-${kind}` }, label);
      fill(
        footer,
        html(
          "div",
          {},
          key("support", "supports"),
          key("attack", "attacks"),
          payload.stops[stop]?.[view],
        ),
        ...payload.verdict.notes.map((note) => html("div", { class: "sparx-note" }, note)),
      );
    });
    picture.highlight(currentStep(traits));
    controls.update(traits);
    story.update(traits);
    const { missing, cheap } = traits._curve;
    const wanted = missing > 0 && (reached || (cheap && visible)) && !isBusy(traits);
    if (wanted) when("curve", [traits._curve], host.extendCurve);
  }

  // The curve keeps the kernel at work, so it grows only for a widget that someone looks at.
  let [visible, reached] = [false, false];
  const watcher = new IntersectionObserver((entries) => {
    visible = entries.at(-1)?.isIntersecting ?? false;
    update();
  });
  watcher.observe(controls.element);
  for (const event of ["pointerenter", "focusin"]) {
    controls.size.addEventListener(event, () => {
      reached = true;
      update();
    });
  }

  // Drawing changes the height, so it waits for the next frame to avoid a resize loop.
  let frame = 0;
  const observer = new ResizeObserver(() => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(update);
  });
  observer.observe(root);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    watcher.disconnect();
    cancelAnimationFrame(frame);
    root.remove();
  });
  update();
  return update;
}
