/** A notebook takes arrows, Enter and letters for its own commands, even from a focused slider. */

/** Keep them for the widget's controls. Shortcuts to save or run still reach the notebook. */
export function keepKeys(root: HTMLElement, signal: AbortSignal): void {
  const isOurs = (event: KeyboardEvent) =>
    !(event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter"));

  root.addEventListener("keydown", (event) => {
    if (isOurs(event)) event.stopPropagation();
  });
  // Notebook 7 listens before the target does, and skips only a target that carries this mark.
  const mark = (event: KeyboardEvent) => {
    const [target] = event.composedPath();
    if (target instanceof Element && root.contains(target)) {
      target.toggleAttribute("data-lm-suppress-shortcuts", isOurs(event));
    }
  };
  window.addEventListener("keydown", mark, { capture: true, signal });
}
