"""Show a live widget in a bare page: the real bundle and the real Python, without Jupyter."""

import base64
import json
from pathlib import Path

import matplotlib

from tests.screen import receive

THEMES = {"light": ("#fff", "#212121"), "dark": ("#111", "#eee")}
FONTS = {"wide": ("DejaVuSans", "DejaVuSans-Bold"), "narrow": ("STIXGeneral", "STIXGeneralBol")}
"""Regular and bold faces that come with matplotlib, and so are the same on every machine."""

_FACE = """async ([data, weight]) =>
  void document.fonts.add(await new FontFace("Inter", `url(${data})`, { weight }).load())"""
_MODEL = """
async ({ state, views, name }) => {
  const url = URL.createObjectURL(new Blob([state._esm], { type: "text/javascript" }));
  const { default: widget } = await import(url);
  document.head.append(Object.assign(document.createElement("style"), { textContent: state._css }));
  const events = new EventTarget();
  let unsent = {};
  let queue = Promise.resolve();
  const put = (key, value) => {
    if (JSON.stringify(state[key]) === JSON.stringify(value)) return;
    state[key] = value;
    events.dispatchEvent(new Event(`change:${key}`));
  };
  const receive = (changes) =>
    Object.entries(changes).forEach(([key, value]) => key in unsent || put(key, value));
  const call = (message) => {
    queue = queue.then(() => window.gate).then(() => window[name](message)).then(receive);
  };
  const model = {
    get: (key) => state[key],
    set: (key, value) => { unsent[key] = value; put(key, value); },
    // Like ipywidgets, merge the changes that come while Python is still at work on one.
    save_changes: () => {
      queue = queue.then(() => window.gate).then(() => {
        const sent = unsent;
        unsent = {};
        return window[name]({ state: sent });
      }).then(receive);
    },
    send: (custom) => call({ custom }),
    on: (event, listener) => events.addEventListener(event, listener),
    off: (event, listener) => events.removeEventListener(event, listener),
  };
  (window.pulls ??= []).push(() => { call({}); return queue; });
  for (let view = 0; view < views; view++) {
    const el = document.querySelector("main").appendChild(document.createElement("div"));
    widget.render({ model, el, signal: new AbortController().signal });
  }
}
"""


def show(page, *widgets, theme="light", views=1, font=None, curve=False):
    """Draw the widgets, and return the locator of their roots. The ``curve`` fits eight graphs."""
    background, ink = THEMES[theme]
    page.set_content(
        f'<!doctype html><html lang="en"><title>Test</title>'
        f'<body style="margin:20px;background:{background};color:{ink}"><main></main></html>'
    )
    if font:
        _use_font(page, font)
    for widget in widgets:
        _connect(page, widget, views, curve)
    return page.locator(".sparx")


def settle(page):
    """Wait until Python has taken every change from the page, and the page every one from it."""
    page.evaluate("() => Promise.all(window.pulls.map((pull) => pull()))")


def _use_font(page, font):
    """Put these faces in the place of the widget's first choice."""
    for name, weight in zip(FONTS[font], ("100 500", "501 900"), strict=True):
        content = Path(matplotlib.get_data_path(), f"fonts/ttf/{name}.ttf").read_bytes()
        page.evaluate(_FACE, [f"data:font/ttf;base64,{base64.b64encode(content).decode()}", weight])


def _connect(page, widget, views, curve):
    outbox = {}
    widget._send = lambda message, buffers=None: outbox.update(
        message["state"] if message["method"] == "update" else {}
    )

    def handle(message):
        if "state" in message:
            widget.set_state(message["state"])
        if "custom" in message and (curve or message["custom"] != "curve"):
            receive(widget, message["custom"])
        changes = _wire(outbox)
        outbox.clear()
        return changes

    page.connections = getattr(page, "connections", 0) + 1
    name = f"python{page.connections}"
    page.expose_function(name, handle)
    page.evaluate(_MODEL, {"state": _wire(widget.get_state()), "views": views, "name": name})


def _wire(state):
    return json.loads(json.dumps(state, allow_nan=False))
