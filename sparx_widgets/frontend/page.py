"""One offline page: the bundle, the traits, and a tiny stand-in for the widget's model."""

import json
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

_STATIC = Path(__file__).parents[1] / "static"
SCRIPT = (_STATIC / "widget.js").read_text(encoding="utf-8")
STYLE = (_STATIC / "widget.css").read_text(encoding="utf-8")

_POLICY = "default-src 'none'; script-src 'unsafe-inline' blob:; style-src 'unsafe-inline'"
_POLICY += "; img-src data:"
_STYLE = """
body { max-width: 1000px; margin: 32px auto; padding: 0 16px }
@media (max-width: 480px) { body { margin: 8px auto; padding: 0 } nav { padding: 0 8px } }
article { font: 13px/1.5 system-ui, sans-serif }
h2 { margin: 12px 0 0; font-size: 14px; break-after: avoid }
article p { margin: 0 }
nav { margin-bottom: 12px; font: 14px system-ui, sans-serif }
nav select { max-width: 100%; padding: 4px; font: inherit }
@media screen { main:has(.sparx) + article { display: none } }
@media print { .sparx .sparx-story { display: none } .sparx .sparx-body { display: block } }
"""
_HOST = """
const { script, traits, others } = JSON.parse(document.getElementById("sparx-data").textContent);
const screens = [structuredClone(traits), ...others];
const events = new EventTarget();
const model = {
  get: (name) => traits[name],
  set(name, value) {
    traits[name] = value;
    events.dispatchEvent(new Event(`change:${name}`));
  },
  on: (event, listener) => events.addEventListener(event, listener),
  off() {},
  save_changes() {},
  send() {},
};
const widget = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
const el = document.querySelector("main");
widget.default.render({ model, el, signal: new AbortController().signal });
document.querySelector("nav select")?.addEventListener("change", ({ target }) => {
  const { view, ...screen } = screens[target.selectedIndex];
  const kept = screen._payload.controls.views.includes(traits.view) ? traits.view : view;
  for (const [name, value] of Object.entries({ ...screen, view: kept })) model.set(name, value);
});
"""


class Picker(NamedTuple):
    """A menu of screens. The first of the ``names`` is that of the page's own traits."""

    label: str
    names: Sequence[str]
    others: list[dict[str, Any]]


def offline_page(
    title: str,
    language: str,
    warnings: Sequence[str],
    steps: Sequence[tuple[str, str]],
    traits: dict[str, Any],
    picker: Picker | None = None,
) -> str:
    """Return the page. All the ``steps`` show in print, and where scripts are off."""
    menu = ""
    if picker:
        options = "".join(f"<option>{escape(name)}</option>" for name in picker.names)
        menu = f'<nav><label>{escape(picker.label)} <select autocomplete="off">{options}</select>'
        menu += "</label></nav>"
    warned = "".join(f"<p><strong>{escape(warning)}</strong></p>" for warning in warnings)
    story = "".join(f"<h2>{escape(head)}</h2><p>{escape(text)}</p>" for head, text in steps)
    content = {"script": SCRIPT, "traits": traits, "others": picker.others if picker else []}
    # With every "<" escaped, no name can end the script element.
    data = json.dumps(content, allow_nan=False).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="{escape(language)}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<style>{_STYLE}{STYLE}</style>
</head>
<body>
{menu}<main><noscript>{warned}</noscript></main>
<article>{story}</article>
<script type="application/json" id="sparx-data">{data}</script>
<script type="module">{_HOST}</script>
</body>
</html>
"""
