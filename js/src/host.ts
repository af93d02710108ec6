/** What differs between notebook hosts: whether the kernel lives, and how a file is saved. */

import type { AnyModel } from "@anywidget/types";

/** The model that Jupyter keeps, of which anywidget hands out only a part. */
interface JupyterModel {
  comm_live?: boolean;
  comm?: { on_msg: (handler: unknown) => void };
  _handle_comm_msg?: (message: unknown) => Promise<void>;
}

interface Manager {
  kernel?: { status: string } | null;
  get_model?: (id: unknown) => Promise<JupyterModel>;
}

/** Rejects in a host that has no such model. */
async function jupyterModel(model: AnyModel): Promise<JupyterModel | undefined> {
  return (model.widget_manager as Manager | undefined)?.get_model?.(model.get("_marker"));
}

/**
 * Once a model has taken over two seconds to start, as on a busy page, anywidget drops every
 * message for it. If an empty message is refused, hand later ones to Jupyter's own handler.
 */
export async function keepListening(model: AnyModel): Promise<void> {
  const own = await jupyterModel(model).catch(() => undefined);
  await own?._handle_comm_msg?.({ content: { data: {} } }).catch(() => {
    const base: JupyterModel = Object.getPrototypeOf(Object.getPrototypeOf(own));
    own.comm?.on_msg(base._handle_comm_msg?.bind(own));
  });
}

/** Call back once, when the kernel that had this widget is restarted, dead or shut down. */
export function watchKernel(model: AnyModel, signal: AbortSignal, onDeath: () => void): void {
  // A widget that is restored from a saved notebook never had a kernel on this page.
  jupyterModel(model).then(
    (own) => own?.comm_live === false && onDeath(),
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
