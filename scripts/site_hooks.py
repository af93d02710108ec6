"""MkDocs hooks that make the site from the repository's own files.

Every file keeps its path, so a relative link means the same on the site as in the repository.
"""

import html
import logging
import posixpath
import re
import time
from base64 import b64decode
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
GALLERY = "docs/gallery"
_LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")
_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)
_LOG = logging.getLogger("mkdocs.hooks")

Content = str | bytes


class Converted(File):
    """A notebook, folder or plain text that is shown as a page."""

    def is_documentation_page(self) -> bool:
        return True


def on_config(config: MkDocsConfig) -> None:
    """List the lessons in the navigation."""
    course = next(entry["Course"] for entry in config.nav or [] if "Course" in entry)
    course += _paths("notebooks/*.ipynb")


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Add the pages, and whatever they link to. MkDocs reports a link that leads nowhere."""
    waiting = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"]
    waiting += _paths("docs/*.md", f"{GALLERY}/*.md", "notebooks/*.ipynb")
    while waiting:
        uri = waiting.pop()
        if uri in files.src_uris or uri.startswith("..") or not (ROOT / uri).exists():
            continue
        for name, content in _read(uri):
            kind = Converted if isinstance(content, str) else File
            files.append(kind.generated(config, name, content=content))
            if isinstance(content, str):
                folder = posixpath.dirname(name)
                waiting += [posixpath.normpath(Path(folder, to)) for to in _LINK.findall(content)]


def on_page_content(content: str, page: Page, **_: Any) -> str:
    """Set formulas as MathML, which needs no script and no font. Give wide pages their room."""
    uri = page.file.src_uri
    if uri.startswith(GALLERY):
        page.meta["hide"] = ["toc"]
    elif uri == "README.md":
        page.meta["hide"] = ["navigation", "toc"]
        content = f'<span class="front"></span>{content}'
    return _FORMULA.sub(_mathml, content)


def _mathml(formula: re.Match[str]) -> str:
    return convert(html.unescape(formula[2]), display="block" if formula[1] == "div" else "inline")


def _paths(*patterns: str) -> list[str]:
    found = (path for pattern in patterns for path in sorted(ROOT.glob(pattern)))
    return [path.relative_to(ROOT).as_posix() for path in found]


def _read(uri: str) -> Iterator[tuple[str, Content]]:
    """Yield the files that a path becomes: Markdown as text, and all else as bytes."""
    path = ROOT / uri
    if path.is_dir():
        names = sorted(each.name for each in path.glob("[!._]*"))
        links = "".join(f"- [{name}]({path.name}/{name})\n" for name in names)
        yield uri, f"# {path.name.capitalize()}\n\n{links}"
    elif path.suffix == ".ipynb":
        yield from _lesson(uri)
    elif uri == f"{GALLERY}/README.md":
        yield uri, _cards(path.read_text("utf-8"))
    elif uri.startswith(GALLERY):
        yield from _example(uri)
    elif path.suffix == ".md":
        yield uri, path.read_text("utf-8")
    elif path.suffix in (".png", ".svg", ".jpg", ".gif", ".pdf", ".gz"):
        yield uri, path.read_bytes()
    else:
        yield uri, f"# {path.name}\n\n{_fenced(path.read_text('utf-8'), path.suffix[1:] or 'text')}"


def _fenced(text: str, language: str) -> str:
    return f"````{language}\n{text.rstrip()}\n````"


def _lesson(uri: str) -> Iterator[tuple[str, Content]]:
    """Show a notebook with its stored outputs, and offer the file itself."""
    path, parts = ROOT / uri, []
    for cell in nbformat.read(path, as_version=4).cells:
        parts.append(_fenced(cell.source, "python") if cell.cell_type == "code" else cell.source)
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            text = output.get("text") or data.get("text/plain", "")
            if "image/png" in data:
                picture = f"files/{path.stem}-{len(parts)}.png"
                yield posixpath.join(posixpath.dirname(uri), picture), b64decode(data["image/png"])
                parts.append(f"![The picture that this cell draws]({picture})")
            elif text and "it needs a running kernel" not in text:
                parts.append(_fenced(text, "{ .text .output .no-copy }"))
    yield posixpath.join(posixpath.dirname(uri), "files", path.name), path.read_bytes()
    offer = f"[Download this notebook](files/{path.name}) to run it. Here its pictures are still."
    yield uri, "\n\n".join([parts[0], offer, *parts[1:]])


def _example(uri: str) -> Iterator[tuple[str, Content]]:
    """Run an example's code, and show the page that it saves above that code."""
    name, started = Path(uri).stem, time.perf_counter()
    words, fence, rest = (ROOT / uri).read_text("utf-8").partition("```python\n")
    with TemporaryDirectory() as folder, chdir(folder):
        names: dict[str, Any] = {"__name__": "__main__"}
        exec(compile(rest.partition("```")[0], uri, "exec"), names)
        names["explanation"].plot(f"{name}.png")
        saved = {file: Path(file).read_bytes() for file in (f"{name}.html", f"{name}.png")}
    _LOG.info("Ran %s in %.1f s", uri, time.perf_counter() - started)
    for file, content in saved.items():
        yield f"{GALLERY}/live/{file}", content
    frame = f'<iframe class="live" src="live/{name}.html" title="The live page"></iframe>'
    alone = f"This code saves the page above. You can also [open it alone](live/{name}.html)."
    yield uri, f"{words}{frame}\n\n## The code\n\n{alone}\n\n{fence}{rest}"


def _cards(text: str) -> str:
    """Turn the list of examples into cards with their pictures."""
    words, dash, items = text.partition("\n- ")
    card = r"- ![](live/\2.png) **[\1](\2.md)**:"
    cards = re.sub(r"- \[(.*?)\]\((\w+)\.md\):", card, dash + items)
    return f'{words}\n<div class="grid cards" markdown>\n{cards}\n</div>\n'
