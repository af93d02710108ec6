"""What the network's outputs are called, and which of them a user means."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sparx_widgets.arrays import plain
from sparx_widgets.errors import OptionError, guess, listing, quoted


@dataclass(frozen=True)
class Cutoff:
    """The score beyond which a detector calls a case an outlier."""

    value: float
    above: bool
    """Whether outliers are above it, rather than below."""

    def flags(self, scores: Any) -> Any:
        """Return whether each score is that of an outlier."""
        return scores > self.value if self.above else scores < self.value


@dataclass(frozen=True)
class Outputs:
    """The model's own labels, in ``classes_`` order, and the names shown for them."""

    labels: tuple[Hashable, ...]
    names: tuple[str, ...]
    head_name: str = ""
    """The name of the head that gives these outputs, if the network returns several."""
    guessed: bool = False
    """Whether nothing told what they mean. Files before version 4 may have read them as classes."""
    cutoff: Cutoff | None = None
    """None unless the output is an outlier detector's score."""
    other_heads: tuple[str, ...] = ()

    def index(self, target: object) -> int:
        """Return the position of the class or output with this label or name."""
        target = plain(target)
        if isinstance(target, tuple) and len(target) == 2 and target[0] == self.head_name:
            target = plain(target[1])
        if isinstance(target, Hashable):
            for known in (self.labels, self.names):
                if target in known:
                    return known.index(target)
        choices = listing(self.names)
        if self.labels != self.names:
            choices += f", or by label {listing(self.labels)}"
        close = guess(target, self.names)
        message = f"Unknown target {quoted(target)}. {close}The choices are {choices}."
        if self.other_heads:
            heads = listing(self.other_heads)
            message += f" For the heads {heads}, call explain with target= one of them."
        raise OptionError(message)


def name_outputs(
    count: int,
    kind: str,
    classes: Iterable[Any] | None,
    class_names: Any,
    own_names: Sequence[str] | None = None,
) -> Outputs:
    """Name each output from the model's ``classes_`` or own names, and the user's names."""
    labels = tuple(map(plain, range(count) if classes is None else classes))
    noun = {"regression": "output", "multilabel": "label"}.get(kind, "class")
    names = [label if isinstance(label, str) else f"{noun} {label}" for label in labels]
    if len(names) == 1 and noun == "output":
        names = ["prediction"]
    names = list(own_names or names)
    if isinstance(class_names, Mapping):
        known = [*labels, *(own_names or ())]
        if unknown := [plain(key) for key in class_names if key not in known]:
            raise OptionError(
                f"class_names has the unknown key {listing(unknown)}. "
                f"The model's labels are {listing(dict.fromkeys(known))}."
            )
        pairs = zip(labels, names, strict=True)
        names = [str(class_names.get(key, class_names.get(name, name))) for key, name in pairs]
    elif class_names is not None:
        single = isinstance(class_names, str) or not isinstance(class_names, Iterable)
        names = [str(name) for name in ([class_names] if single else class_names)]
        if len(names) != len(labels):
            raise OptionError(
                f"class_names needs one name for each of {listing(own_names or labels)}, in this "
                f"order, but it has {len(names)}."
            )
        if own_names or classes is not None:
            names = _by_label(names, tuple(own_names or labels))
    if len(set(names)) < len(names):
        raise OptionError(f"class_names must differ from each other, but are {listing(names)}.")
    return Outputs(labels, tuple(names))


def position_among(word: object, labels: Sequence[Hashable]) -> int | None:
    """Return the position of the label that a word means, or None unless exactly one matches.

    Letter case is ignored. If no label is equal to the word, one may be a prefix of the other.
    """
    key, *own = (str(each).strip(" .!").casefold() for each in (word, *labels))
    found = [i for i, each in enumerate(own) if each == key] or [
        i
        for i, each in enumerate(own)
        if min(len(each), len(key)) >= 3 and (each.startswith(key) or key.startswith(each))
    ]
    return found[0] if len(found) == 1 else None


def _by_label(names: list[str], labels: tuple[Hashable, ...]) -> list[str]:
    """If the names are the model's own labels in another order, put them in the model's order."""
    places = [position_among(name, labels) for name in names]
    if set(places) == set(range(len(labels))):
        return [names[places.index(position)] for position in range(len(labels))]
    for position, (name, place) in enumerate(zip(names, places, strict=True)):
        # Only single words are checked, since a phrase such as "spam-free" may start with the label
        # that it negates.
        one_word = name.strip(" .!").isalpha() or name in labels
        if one_word and isinstance(labels[position], str) and place not in (None, position):
            raise OptionError(
                f"class_names would call the class {labels[position]!r} {name!r}, which is another "
                f"of the model's classes. Give names in the order {listing(labels)}, or as a dict."
            )
    return names


def short_names(names: Sequence[str]) -> list[str]:
    """Shorten lists of synonyms, such as "tabby, tabby cat", to their first name."""
    return distinct([name.partition(",")[0] for name in names])


def distinct(names: Sequence[str]) -> list[str]:
    """Add its index to each name that occurs twice."""
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({i})" for i, name in enumerate(names)]
