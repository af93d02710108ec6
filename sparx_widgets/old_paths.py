"""Keep the modules that release 0.1.0 had its documented names in."""

import sys
from importlib import import_module
from types import ModuleType

_MOVED = {
    "explanation": "results.explanation",
    "relevance": "results.relevance",
    "image": "results.image",
    "many": "api",
    "argumentation.qaf": "graph.qaf",
    "argumentation.nqbaf": "graph.nqbaf",
    "lrp.groups": "methods.image.groups",
    "models.mlp": "network.mlp",
    "sparx.faithfulness": "methods.sparx.faithfulness",
    "present.tables.tradeoff": "render.tables.tradeoff",
    "present.telling.steps": "text.steps",
    "present.words.templates": "text.templates",
}


def _register(name: str, module: ModuleType) -> None:
    parent, _, child = name.rpartition(".")
    if parent not in sys.modules:
        _register(parent, ModuleType(parent))
    sys.modules[name] = module
    setattr(sys.modules[parent], child, module)


for _old, _new in _MOVED.items():
    _register(f"sparx_widgets.{_old}", import_module(f"sparx_widgets.{_new}"))
