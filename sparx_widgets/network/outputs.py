"""What the network's outputs are called, and which of them a user means."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparx_widgets.errors import OptionError, guess, listing


def plain(value: Any) -> Any:
    """Return a numpy scalar as the Python value that it holds."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


@dataclass(frozen=True)
class Outputs:
    """The model's own labels, in ``classes_`` order, and the names shown for them."""

    labels: tuple[Hashable, ...]
    names: tuple[str, ...]

    def index(self, target: object) -> int:
        """Return the position of the class or output with this label or name."""
        target = plain(target)
        if isinstance(target, Hashable):
            for known in (self.labels, self.names):
                if target in known:
                    return known.index(target)
        choices = listing(self.names)
        if self.labels != self.names:
            choices += f", or by label {listing(self.labels)}"
        raise OptionError(
            f"Unknown target {target!r}. {guess(target, self.names)}The choices are {choices}."
        )


def name_outputs(count: int, kind: str, classes: Iterable[Any] | None, class_names: Any) -> Outputs:
    """Name each output from the model's ``classes_`` and the user's ``class_names``."""
    labels = tuple(map(plain, range(count) if classes is None else classes))
    noun = {"regression": "output", "multilabel": "label"}.get(kind, "class")
    names = [label if isinstance(label, str) else f"{noun} {label}" for label in labels]
    if len(names) == 1 and noun == "output":
        names = ["prediction"]
    if isinstance(class_names, Mapping):
        if unknown := [plain(key) for key in class_names if key not in labels]:
            raise OptionError(
                f"class_names has the unknown key {listing(unknown)}. "
                f"The model's labels are {listing(labels)}."
            )
        names = [str(class_names.get(key, name)) for key, name in zip(labels, names, strict=True)]
    elif class_names is not None:
        single = isinstance(class_names, str) or not isinstance(class_names, Iterable)
        names = [str(name) for name in ([class_names] if single else class_names)]
        if len(names) != len(labels):
            raise OptionError(
                f"class_names needs one name for each of {listing(labels)}, in this order, "
                f"but it has {len(names)}."
            )
        names = names if classes is None else _by_label(names, labels)
    if len(set(names)) < len(names):
        raise OptionError(f"class_names must differ from each other, but are {listing(names)}.")
    return Outputs(labels, tuple(names))


def _by_label(names: list[str], labels: tuple[Hashable, ...]) -> list[str]:
    """Put names that are the model's own labels with those labels."""
    given, own = ([str(each).strip().casefold() for each in part] for part in (names, labels))
    if sorted(given) == sorted(own) and len(set(own)) == len(own):
        return [names[given.index(label)] for label in own]
    for name, key, label, its in zip(names, given, labels, own, strict=True):
        if isinstance(label, str) and key != its and key in own:
            raise OptionError(
                f"class_names would call the class {label!r} {name!r}, which is another of the "
                f"model's classes. Give names in the order {listing(labels)}, or as a dict."
            )
    return names


def short_names(names: Sequence[str]) -> list[str]:
    """Cut names like "tabby, tabby cat" to their first."""
    return distinct([name.partition(",")[0] for name in names])


def distinct(names: Sequence[str]) -> list[str]:
    """Add its index to each name that occurs twice."""
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({i})" for i, name in enumerate(names)]
