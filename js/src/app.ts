/** One view of a debate. It knows the traits and how to ask for a change, not who holds them. */

import { fill, html } from "./dom";
import { keepKeys } from "./keys";
import type { Host } from "./protocol";
import { currentStep, currentStop, isBusy, isWaiting, label, selecting } from "./state";
import { leastWidth } from "./views/columns";
import { createControls } from "./views/controls";
import { createEditor } from "./views/editor";
import { footerLines } from "./views/footer";
import { createHeader } from "./views/header";
import { createPicture } from "./views/picture";
import { createQuestions } from "./views/questions";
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
  const questions = createQuestions(read, change);
  const editor = createEditor(read, change);
  const busy = html("div", { class: "sparx-busy", role: "status" });
  const stage = html("div", { class: "sparx-stage" }, picture.element, footer, busy);
  const body = html("div", { class: "sparx-body" }, stage, story.element);
  // The still picture is for readers without a kernel. It shows again if this view goes.
  const still = `.${CSS.escape(read()._marker ?? "sparx-still")}`;
  const hide = html("style", {}, `${still}, .jp-OutputArea-child:has(${still}) { display: none }`);
  const parts = [
    header.element,
    controls.element,
    header.alerts,
    body,
    questions.element,
    editor.element,
    hide,
  ];
  const root = html("div", { class: "sparx" }, ...parts);
  keepKeys(root, signal);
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
    const { show, dialogue, panel, locked, row, step, selected } = traits;
    const told = show.includes("story");
    const beside = told && width >= NARROW && width - STORY - 24 >= leastWidth(payload, view);
    const room = width - 24 - (beside ? STORY : 0);
    const working = isBusy(traits) || isWaiting(traits);
    root.classList.toggle("sparx-stacked", !beside);
    root.classList.toggle("sparx-stale", isBusy(traits));
    root.setAttribute("aria-busy", String(working));
    const done = traits._progress;
    const bar =
      typeof done === "number" &&
      html("progress", { value: done, "aria-label": label(traits, "working") });
    fill(busy, working && label(traits, "working"), bar);
    busy.dataset.later = bar ? "" : label(traits, "waiting");
    header.element.hidden = !show.includes("verdict");
    story.element.hidden = !told;
    picture.zoom.hidden = !show.includes("zoom");
    when("header", [payload, error], () =>
      header.update(payload.verdict, label(traits, "failed"), error),
    );
    when("picture", [payload, view, stop, room], () => picture.draw(payload, view, stop, room));
    when("footer", [payload, view, stop], () => fill(footer, ...footerLines(traits)));
    const place = [payload, step, selected, dialogue, traits._answers];
    when("story", place, () => story.update(traits));
    when("questions", [...place, show, panel], () => questions.update(traits));
    when("editor", [payload, show, panel, locked, row, traits._editor, error], () =>
      editor.update(traits),
    );
    picture.highlight(currentStep(traits));
    controls.update(traits);
    const { missing = 0, cheap = false } = traits._curve ?? {};
    const wanted = missing > 0 && (reached || (cheap && visible)) && !working;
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
