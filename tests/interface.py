"""Describe what programs can rely on. Run it at a release to record that release:

python -m tests.interface > tests/samples/interface.json

Only the members that the README, the manual or a lesson shows are recorded.
"""

import dataclasses
import inspect
import json
import re
from functools import cache
from pathlib import Path
from string import Formatter

import anywidget
import pandas as pd

import sparx_widgets as sx
from sparx_widgets import course, datasets
from sparx_widgets.course.checking import CHECKS
from tests.builders import iris, loans
from tests.samples import SAMPLES

FOREIGN = (anywidget.AnyWidget, pd.DataFrame, Exception)
ROOT = Path(__file__).parents[1]
MAY_CHANGE = {"pending", "presenter"}
"""The manual says of these that they may change between releases."""
OTHER_MEANING = {
    "MLP": {"forward", "head", "held", "logits", "parameters", "rows"},
    "Faithfulness": {"about", "score", "target"},
}
"""The manual has these words, but not as members of these classes."""
_FRAMES = ("links", "weights", "arguments", "features")
_WITHOUT_ARGUMENTS = ("reasons", "rules", "why", "against", "arithmetic", "evidence")


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in found]


def members(value):
    """Return an object's own public members, with the parameters of those that are methods."""
    inherited = {name for kind in FOREIGN if isinstance(value, kind) for name in dir(kind)}
    own = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    names = {*dir(type(value)), *(field.name for field in own)} - inherited
    return {
        name: parameters(member) if inspect.isfunction(member) else None
        for name in sorted(names)
        if not name.startswith("_")
        for static in [inspect.getattr_static(value, name)]
        for member in [static.__func__ if isinstance(static, classmethod) else static]
    }


def examples():
    """Return an object of each kind that the manual describes."""
    model, X, _ = iris()
    options = {"clusters": 2, "samples": 100}
    sparx, relevance = sx.explain(model, X[:1], X, **options), sx.explain_relevance(model, X[:1])
    image = sx.load(SAMPLES / "format-1-image.json")
    debate = sx.load(SAMPLES / "debate-1.json")
    return [
        *(sparx, relevance, image, sx.explain_many(model, X[:1], progress=False, **options)),
        *(sx.SparxWidget(sparx), sx.RelevanceWidget(relevance), sx.ImageWidget(image)),
        *(sparx.faithfulness, sparx.qaf, sparx.qaf.arguments[0], sparx.qaf.supports[0]),
        *(sparx.network, sparx.story[0], sparx.tradeoff([2]), relevance.nqbaf, image.groups[0]),
        *(course.check("2.1", ...), sx.Explainer(model), sx.QAFWidget(debate), _repair()),
        sx.ComparisonWidget(model, X[:1], clusters=2),
    ]


@cache
def _repair():
    model, X, y = loans()
    explanation = sx.explain(model, X[:1], X[:600], labels=y[:600], clusters=2, samples=100)
    return explanation.reject("R1")


def fields():
    """Return the columns of each table, and the keys of each answer."""
    repair = _repair()
    one, (model, X, _) = repair.before, loans()
    overall = one.with_options(scope="global")
    many = sx.explain_many(model, X[:2], X[:100], progress=False)
    results = {
        **{f"to_frame({what})": one.to_frame(what) for what in _FRAMES},
        **{name: getattr(one, name)() for name in _WITHOUT_ARGUMENTS},
        "options": one.options,
        **{f"global {name}": getattr(overall, name)() for name in ("reasons", "rules")},
        **{name: getattr(one, name)("A") for name in ("members", "silence")},
        "why_not": one.why_not(next(name for name in ("yes", "no") if name != one.target)),
        "what_if": one.what_if({"age": 30}),
        "counterfactuals": one.counterfactuals()[0],
        "tradeoff": one.tradeoff([2]),
        "stability": one.stability(1),
        "compare": repair.compare(),
        "many.summary": many.summary(),
    }
    return {name: sorted(map(str, each)) for name, each in results.items()}


def _exported():
    public = [getattr(sx, name) for name in sx.__all__ if name != "TEMPLATES"]
    loaders = datasets.load_compas, datasets.load_xor, datasets.load_reviews
    lessons = course.check, course.copy_course, course.make_loans
    return [*public, *loaders, datasets.load_census, *lessons]


def describe():
    objects = {type(each).__name__: each for each in examples()}
    built = ("Widget", "Explainer")
    called = [f for f in _exported() if inspect.isfunction(f) or f.__name__.endswith(built)]
    return {
        "names": sorted(sx.__all__),
        "signatures": {
            f.__name__: parameters(f.__init__ if inspect.isclass(f) else f) for f in called
        },
        "members": {name: members(each) for name, each in objects.items()},
        "templates": {
            key: sorted({name for _, name, _, _ in Formatter().parse(text) if name})
            for key, text in sx.TEMPLATES.items()
        },
        "fields": fields(),
        "show": list(objects["SparxWidget"].show),
        "checks": {key: len(parameters(check)) for key, check in CHECKS.items()},
    }


def documented():
    """Return the words that stand as code in the user's docs and in the lessons."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("notebooks/**/*.md")]
    texts = [page.read_text("utf-8") for page in pages if page.name != "architecture.md"]
    code = [part for text in texts for part in re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL)]
    for lesson in ROOT.glob("notebooks/*.ipynb"):
        for cell in json.loads(lesson.read_text("utf-8"))["cells"]:
            source = "".join(cell["source"])
            code += [source] if cell["cell_type"] == "code" else re.findall(r"`[^`]*`", source)
    return set(re.findall(r"\w+", " ".join(code))) - MAY_CHANGE


if __name__ == "__main__":
    release, shown = describe(), documented()
    for kind, own in release["members"].items():
        for member in own.keys() - (shown - OTHER_MEANING.get(kind, set())):
            del own[member]
    lines = (f"{json.dumps(part)}: {json.dumps(found)}" for part, found in release.items())
    print("{\n" + ",\n".join(lines) + "\n}")
