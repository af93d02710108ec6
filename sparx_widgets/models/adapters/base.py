"""What an adapter tells about a model of its library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.errors import DataError
from sparx_widgets.libraries import ContextMaker
from sparx_widgets.models.copying import Memo, copied
from sparx_widgets.models.meaning import Declared
from sparx_widgets.models.returned import Returned
from sparx_widgets.neurons.choice import HeadChoice, default_head


@dataclass(frozen=True)
class Signature:
    """The inputs that a network takes."""

    fewest: int = 1
    most: int = 1
    names: tuple[str, ...] = ()
    """The names of its parameters, as far as they are known."""
    with_defaults: tuple[str, ...] = ()
    """The parameters with a default other than None, such as a temperature."""
    changes: Callable[[Any, Any], bool | None] = lambda fewer, more: None
    """Given a batch without and with some extra inputs, says whether those change the output.

    It returns None if the network does not accept them as inputs.
    """


@dataclass(frozen=True)
class KnownColumns:
    """What a model remembers of the columns that it was trained on. A function knows nothing."""

    width: int | None = None
    names: tuple[Hashable, ...] | None = None
    respelt: Callable[[str], str] = str
    """Turns the name of a column into the one that the model's library has kept."""
    categories: Mapping[int, tuple[Any, ...]] = field(default_factory=dict)
    """The positions of the columns that it takes for categories, with any levels that it knows."""
    needs_names: bool = False
    """Whether it must be given a data frame, also where the user has an array."""
    takes_sparse: bool = True
    takes_polars: bool = True
    prepare: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    """Gives a pandas frame the types that the model needs, which a row on its own has lost."""


def needs_types(why: str) -> DataError:
    """Return the refusal of rows whose categories `KnownColumns.prepare` cannot restore."""
    return DataError(
        f"{why}. Pass data, or else x, as a data frame whose columns have the category types that "
        "they had in training."
    )


@dataclass(frozen=True)
class Calls:
    """The calls that the owner of a model makes."""

    outputs: Callable[[Any], Any]
    """The call that tells most, such as ``predict_proba``."""
    verdicts: Callable[[Any], Any] | None = None
    """Gives the model's own decisions, if those are another call."""
    core_only: bool = False
    """Whether they call the last step alone, so that a pipeline's other steps must run first."""


class Adapter(ABC):
    """Holds our copy of a model of one library, and tells how its owner uses it."""

    scope: ContextMaker = nullcontext
    """The context in which the copy must run."""
    no_neurons_note: str = ""
    """Says why the model has no neurons to show, if it has none."""

    def __init__(self, model: Any, method: str | None, memo: Memo) -> None:
        """Copy the model, or refuse one that is not ready. The user may have named a ``method``."""
        self.model, self.method = copied(model, memo), method

    @staticmethod
    @abstractmethod
    def accepts(model: Any) -> bool:
        """Whether an object from this library is a model of this kind."""

    @abstractmethod
    def calls(self, whole: Any) -> Calls:
        """Return how to call the ``whole`` model, which may be a wrapper around this one."""

    @abstractmethod
    def declared(self, head: str) -> Declared:
        """Return what is known of the outputs of one head."""

    @classmethod
    def columns(cls, model: Any) -> KnownColumns:
        """Return what a model knows of its columns."""
        return KnownColumns()

    @property
    def signature(self) -> Signature:
        """The inputs that the model takes."""
        return Signature()

    def choice_among(self, heads: Mapping[str, Returned]) -> HeadChoice:
        """Return the heads of a result that have numbers of their own, and so can be explained."""
        names = tuple(name for name in heads if _is_score(name, heads)) or tuple(heads)
        return HeadChoice(names, default_head(names), names)

    def check_task(self, task: str | None) -> None:  # noqa: B027
        """Refuse a task that the model is known not to do."""


def _is_score(name: str, heads: Mapping[str, Returned]) -> bool:
    """Whether a head has numbers of its own, and not just the place of another head's highest."""
    own = heads[name].values
    wide = (each.values for each in heads.values() if each.numeric and each.values.shape[1] > 1)
    return heads[name].numeric and not any(np.array_equal(own.T, [v.argmax(1)]) for v in wide)
