/** What components need to know of the page around them. */

import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

/** An element's width. It is known before the first paint. */
export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(element.current?.clientWidth || 900);
    // Drawing changes the height, so it waits for the next frame to avoid a resize loop.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return width;
}

export function useInView(element: RefObject<HTMLElement | null>): boolean {
  const [inView, setInView] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((all) => setInView(!!all.at(-1)?.isIntersecting));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return inView;
}

/**
 * The still is for readers without a kernel. Ask for a new one once what is `shown` is at rest, and
 * return its selector, with the style that hides it while the widget runs.
 */
export function useStill(
  marker: string,
  send: false | ((message: string) => void),
  shown: unknown[],
) {
  useEffect(() => {
    const timer = send ? setTimeout(() => send("still"), 700) : undefined;
    return () => clearTimeout(timer);
  }, [!send, ...shown]);
  const still = `.${CSS.escape(marker || "sparx-still")}`;
  return { still, hiding: `${still}, .jp-OutputArea-child:has(> * > ${still}) { display: none }` };
}

/**
 * Whether the still in the notebook has stopped following, as it does once the page is reloaded.
 * It may lag for a moment after a change, and for as long as Python is `working`.
 */
export function useOldStill(still: string, version: number, working: boolean): boolean {
  const [old, setOld] = useState(false);
  useEffect(() => {
    if (working) return;
    const lags = () => !!document.querySelector(`${still}:not(.sparx-version-${version})`);
    const timer = setInterval(() => setOld(lags()), 2500);
    return () => clearInterval(timer);
  }, [still, version, working]);
  return old;
}

/** A ref for a part whose focused control may go: the keyboard's place then stays in the part. */
export function useKeptFocus() {
  const part = useRef<HTMLDivElement>(null);
  const hadFocus = part.current?.matches(":focus-within");
  useLayoutEffect(() => {
    if (!hadFocus || part.current?.matches(":focus-within")) return;
    part.current?.querySelector<HTMLElement>("button, [tabindex]")?.focus({ preventScroll: true });
  });
  return part;
}

/**
 * A notebook takes arrows, Enter and letters for its own commands, even from a focused slider.
 * Keep them for the widget's controls. Shortcuts to save or run still reach the notebook.
 */
export function useOwnKeys(root: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const isOurs = ({ ctrlKey, metaKey, altKey, shiftKey, key }: KeyboardEvent) =>
      key === "z" || !(ctrlKey || metaKey || altKey || (shiftKey && key === "Enter"));
    // Notebook 7 listens before the target does, and skips only a target that carries this mark.
    const mark = (event: KeyboardEvent) => {
      const [target] = event.composedPath();
      if (target instanceof Element && root.current?.contains(target)) {
        target.toggleAttribute("data-lm-suppress-shortcuts", isOurs(event));
      }
    };
    root.current?.addEventListener("keydown", (event) => isOurs(event) && event.stopPropagation());
    window.addEventListener("keydown", mark, true);
    return () => window.removeEventListener("keydown", mark, true);
  }, [root]);
}
