"""Every option, with its default and its check. Functions, results and widgets all use these.

What depends on the model, such as which classes there are, is checked where that is known.
"""

import numbers
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from sparx_widgets.arrays import plain
from sparx_widgets.errors import OptionError, listing, quoted
from sparx_widgets.methods.reasons.effects import OUTPUT, SCORE
from sparx_widgets.methods.sparx.sample import USUAL_RADIUS

Validity = Callable[[Any], bool]
ScreenPart = Literal[
    "verdict",
    "scope",
    "size",
    "links",
    "target",
    "view",
    "story",
    "questions",
    "what_if",
    "zoom",
    "method",
    "download",
    "reject",
]


@dataclass(frozen=True)
class Option:
    """Calling it returns a value that it ``accepts``, and refuses any other."""

    default: Any
    accepts: Validity
    refusal: str
    """Has ``{}`` in place of the value."""
    choices: tuple[str, ...] = ()

    def __call__(self, value: Any) -> Any:
        if not (value is self.default or self.accepts(value)):
            raise OptionError(self.refusal.format(quoted(value)))
        return plain(value)

    def or_default(self, value: Any) -> Any:
        """Check a value for which None means the default."""
        return self.default if value is None else self(value)


def is_count(value: Any, least: int = 1) -> bool:
    """Whether a value is a whole number of at least ``least``."""
    return (
        isinstance(value, numbers.Integral) and not isinstance(value, bool) and int(value) >= least
    )


def _count(name: str, default: int, least: int = 1, most: int | None = None) -> Option:
    span = f"from {least} to {most:,}" if most else f"of at least {least}"
    refusal = f"{name} must be a whole number {span}, not {{}}."
    return Option(default, lambda v: is_count(v, least) and v <= (most or v), refusal)


def _between(low: float, high: float) -> Validity:
    return lambda value: isinstance(value, numbers.Real) and low <= float(value) <= high


def _choice(name: str, *choices: str, default: Any = ...) -> Option:
    """Return an option whose default is the first choice, unless one is given."""
    refusal = f"Unknown {name} {{}}. The choices are {listing(choices)}."
    first = choices[0] if default is ... else default
    return Option(first, lambda v: isinstance(v, str) and v in choices, refusal, choices)


def _either(name: str, first: str, second: str) -> Option:
    refusal = f"{name} must be {first!r} or {second!r}, not {{}}."
    return Option(first, _choice(name, first, second).accepts, refusal, (first, second))


def is_list(value: Any) -> bool:
    """Whether a value holds several others. A text does not."""
    return isinstance(value, Iterable) and not isinstance(value, str)


# Reading a model.
TASK = _choice("task", "classification", "regression", "multilabel", default=None)
FEATURE_NAMES = Option(None, is_list, "feature_names must be a list with one name per column.")
PREPROCESS = Option(
    None,
    # pandas' tables have a method of that name too.
    lambda v: callable(v) or (hasattr(v, "transform") and not hasattr(v, "iloc")),
    "preprocess must be a function of the rows, or a fitted transformer, not {}.",
)
THRESHOLD = Option(
    None, _between(1e-9, 1 - 1e-9), "threshold must be a probability between 0 and 1, not {}."
)
SHAPE = Option(
    None,
    lambda v: isinstance(v, Collection) and len(v) in (2, 3) and all(map(is_count, v)),
    "shape must be a picture's height and width, like (28, 28), or those with channels, not {}.",
)
SEED = _count("seed", 0, least=0)


# SpArX.
METHOD = _choice("method", "refined", "paper", "traced", default=None)
SAMPLES = Option(None, lambda v: is_count(v, 10), "samples must be a whole number from 10, not {}.")
RADIUS = Option(
    USUAL_RADIUS, _between(1e-6, 1e6), "radius must be a positive number, such as 0.5, not {}."
)
COMPRESSION = Option(
    None,
    lambda v: _between(0, 1)(v) and v < 1,
    "compression must be at least 0 and below 1, such as 0.85, not {}.",
)
SCOPE = _either("scope", "local", "global")
ROW = Option(None, lambda v: is_count(v, 0), "row must be a position in data, or None, not {}.")
NAMES = Option(
    {},
    lambda v: isinstance(v, Mapping) and all(isinstance(name, str) for name in v.values()),
    "names must map ids to text, like {{'A': 'record'}}, not {}.",
)
EDITS = Option(
    {},
    lambda v: isinstance(v, Mapping),
    "edits must map features to values, like {{'age': 30}}, not {}.",
)
ALLOWED = Option(
    None,
    lambda v: isinstance(v, Mapping),
    "allowed must map features to a range or a list, like {{'age': (30, None)}}, not {}.",
)
CORRECTED = Option(False, lambda v: isinstance(v, bool), "corrected must be True or False, not {}.")
COUNT = _count("count", 3)
REPEATS = _count("repeats", 5)
N_JOBS = Option(
    None,
    lambda v: isinstance(v, int) and v != 0,
    "n_jobs must be a number of workers, or -1 for all, not {}.",
)

SCALE = _choice("scale", "log-odds", "probability", default=None)

# Relevance and images.
MOST_GROUPS = 10
RULE = _choice("rule", "paper", "epsilon", default="epsilon")
GROUPING = _either("grouping", "neurons", "clusters")
SHOWN = _count("clusters", 4, most=15)
IMAGE_GROUPING = _choice("grouping", "filters", "nmf")
GROUPS = _count("groups", 6, most=MOST_GROUPS)
PICTURES = _either("pictures", "masks", "icons")
STEPS = _count("steps", 128, most=10_000)

# The view.
LINKS = Option(0.85, _between(0, 1), "links is the share of weight to show, from 0 to 1, not {}.")
THROUGH = _choice("through", "groups", "rules", "arguments")
VIEW = _choice("view", "reasons", "graph", "weights", "clouds", default=None)
_PANELS = ("", "what_if", "changes")
PANEL = Option(
    "", _choice("panel", *_PANELS).accepts, f"panel must be one of {listing(_PANELS)}, not {{}}."
)
_PARTS = get_args(ScreenPart)
SHOW = Option(
    _PARTS,
    lambda v: isinstance(v, Collection) and is_list(v) and all(part in _PARTS for part in v),
    f"show must be a list of some of {listing(_PARTS)}, not {{}}.",
)


def scale_of(scale: Any, *, regression: bool) -> int:
    """Return which of the two scales of effects is meant."""
    if SCALE(scale) is not None and regression:
        raise OptionError(f"A regression has no {scale}. Its effects are in the target's units.")
    return SCORE if scale == "log-odds" else OUTPUT


def rounds_of(rejected: Any) -> list[list[Any]]:
    """Return what is rejected or taught, as one list for each call. A plain list is one call."""
    rounds = list(rejected) if is_list(rejected) else None
    rounds = [rounds] if rounds and not any(map(is_list, rounds)) else rounds
    if rounds is None or not all(is_list(each) and each for each in rounds):
        raise OptionError(
            f"rejected must be a list like ['R1'] or [['R1'], ['sex']], not {rejected!r}."
        )
    return [list(map(lesson_entry, each)) for each in rounds]


def lesson_entry(entry: Any) -> Any:
    """Return a name, a direction or a written rule in a form that JSON leaves as it is."""
    if not isinstance(entry, Mapping):
        return str(entry)
    if len(entry) == 1 and {*entry} <= {"rising", "falling", "cases"}:
        return {key: _json_value(value) for key, value in entry.items()}
    return {str(name): _condition_entry(values) for name, values in entry.items()}


def _condition_entry(values: Any) -> Any:
    if isinstance(values, Mapping):
        if {*values} != {"from", "to"}:
            raise OptionError(f"A condition is a range or a list of values, not {quoted(values)}.")
        values = values["from"], values["to"]
    if isinstance(values, tuple) and len(values) == 2:
        return {"from": _json_value(values[0]), "to": _json_value(values[1])}
    return list(map(_json_value, values if is_list(values) else [values]))


def _json_value(value: Any) -> Any:
    """An infinite end of a range, like a missing value, becomes None."""
    value = plain(value)
    if np.ndim(value) == 0 and (pd.isna(value) or value in (np.inf, -np.inf)):
        return None
    return value if isinstance(value, bool | int | float | str) else str(value)


def groups_of(together: Any) -> dict[str, list[Any]]:
    """Return our own copy of ``together``."""
    given = {} if together is None else together
    groups: Mapping[Any, Any] = given if isinstance(given, Mapping) else {"": None}
    if not all(
        is_list(columns) and all(isinstance(each, Hashable) for each in columns)
        for columns in groups.values()
    ):
        raise OptionError(
            "together must give each name its columns, like {'years': ['age', 'age_squared']}, "
            f"not {quoted(together)}."
        )
    return {str(name): list(columns) for name, columns in groups.items()}


def own_names(names: Any) -> Any:
    """Return our own copy of a sequence or a mapping of names."""
    return dict(names) if isinstance(names, Mapping) else list(names) if is_list(names) else names


def layer_sizes(
    widths: tuple[int, ...], clusters: Any, compression: Any = None
) -> tuple[int, ...] | None:
    """Return the arguments for hidden layers of these widths, or None if we are to choose."""
    if compression is not None:
        if clusters is not None:
            raise OptionError("Pass either clusters or compression, not both.")
        return tuple(max(1, round(width * (1 - COMPRESSION(compression)))) for width in widths)
    if clusters is None:
        return None
    several = is_list(clusters)
    counts = list(clusters) if several else [clusters]
    complete = not several or len(counts) == len(widths)
    if all(is_count(count, 0) and not count for count in counts[1:]):
        counts = counts[:1]
    if not (complete and all(map(is_count, counts))):
        raise OptionError(
            "clusters must be a whole number of at least 1, or one such number for each of the "
            f"{len(widths)} hidden layer(s), not {quoted(clusters)}. For one layer of arguments, "
            "give every later layer 0."
        )
    counts = counts if several else counts * len(widths)
    return tuple(min(int(count), width) for count, width in zip(counts, widths, strict=False))


def tradeoff_sizes(sizes: Any) -> list[int]:
    """Return the numbers of arguments per layer to compare."""
    counts = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    if not counts or not all(map(is_count, counts)):
        raise OptionError(f"sizes must be whole numbers of at least 1, not {quoted(sizes)}.")
    return list(map(int, counts))
