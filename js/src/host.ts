/** What differs between notebook hosts: whether the kernel lives, and how a file is saved. */

import type { AnyModel } from "@anywidget/types";

interface Manager {
  kernel?: { status: string } | null;
  get_model?: (id: unknown) => Promise<{ comm_live?: boolean }>;
}

/** Call back once, when the kernel that had this widget is restarted, dead or shut down. */
export function watchKernel(model: AnyModel, signal: AbortSignal, onDeath: () => void): void {
  // A widget that is restored from a saved notebook never had a kernel on this page.
  const restored = async () => {
    const manager = model.widget_manager as Manager | undefined;
    return (await manager?.get_model?.(model.get("_marker")))?.comm_live === false;
  };
  restored().then(
    (gone) => gone && onDeath(),
    () => undefined,
  );
  // Only JupyterLab and Notebook 7 tell. A shutdown fires no event on the model.
  const kernel = () => {
    try {
      return (model.widget_manager as Manager | undefined)?.kernel;
    } catch {
      return undefined;
    }
  };
  const first = kernel();
  if (!first) return;
  const timer = setInterval(() => {
    if (kernel() !== first || /dead|restarting|terminating/.test(first.status)) die();
  }, 300);
  const die = () => {
    clearInterval(timer);
    onDeath();
  };
  model.on("comm_live_update", die);
  signal.addEventListener("abort", () => clearInterval(timer));
}

const FILES: Record<string, [string, string]> = {
  picture: ["explanation.png", "image/png"],
  page: ["explanation.html", "text/html"],
};

export function saveFile(kind: string, content: DataView): void {
  const [download = "", type] = FILES[kind] ?? [];
  const href = URL.createObjectURL(new Blob([content as DataView<ArrayBuffer>], { type }));
  // VS Code sees only the clicks that reach the page.
  const link = Object.assign(document.createElement("a"), { href, download, hidden: true });
  document.body.appendChild(link).click();
  link.remove();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
