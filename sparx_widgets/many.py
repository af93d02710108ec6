"""Explain many rows at once."""

import inspect
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sparx_widgets.api import explain
from sparx_widgets.errors import DataError, ModelError, OptionError, SparxError, listing
from sparx_widgets.inputs.tabular import tables
from sparx_widgets.io.exports import saved
from sparx_widgets.io.files import PathLike
from sparx_widgets.methods.sparx.contributions import claim_of
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sparsifier import Sparsifiers
from sparx_widgets.render.tables.summary import draw_summary, effects_table, summarise
from sparx_widgets.results.explanation import Explanation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PER_TASK = 16


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """The explanations of many rows, in order. A failed row has None, and is in `errors`."""

    _items: tuple[Explanation | None, ...]
    errors: dict[int, SparxError]
    """By position, why a row could not be explained."""
    _rows: pd.DataFrame

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, position: Any) -> Any:
        return self._items[position]

    def __iter__(self) -> Iterator[Explanation | None]:
        return iter(self._items)

    def __repr__(self) -> str:
        return f"Explanations({len(self):,} rows, {len(self.errors):,} failed)"

    def effects(self, target: Any = None) -> pd.DataFrame:
        """Return each feature's effect on one class or output, with a row for each explained row.

        By default that is the class that most of the rows were explained about.
        """
        return effects_table(self._records, self._target(target))

    def summary(self, by: Any = None, target: Any = None) -> pd.DataFrame:
        """Return how much and how often each feature supports and attacks, the weightiest first.

        ``by`` is a column of the rows, or a group for each row. ``support`` and ``attack`` are
        means over all rows, and add up to ``effect``. ``supports`` and ``attacks`` are shares.
        """
        effects = self.effects(target)
        return summarise(effects, None if by is None else self._groups(by)[effects.index])

    def plot(self, path: PathLike | None = None, *, by: Any = None, target: Any = None) -> "Figure":
        """Return the summary as bars, and write it to an SVG, PDF or PNG ``path``."""
        index, first = self._target(target), next(iter(self._records.values()))
        return saved(draw_summary(self.summary(by, target), str(claim_of(first, index))), path)

    @property
    def _records(self) -> dict[int, SparxRecord]:
        return {position: each._record for position, each in enumerate(self._items) if each}

    def _target(self, target: Any) -> int:
        records = list(self._records.values())
        if target is not None:
            return records[0].outputs.index(target)
        return int(np.bincount([record.target for record in records]).argmax())

    def _groups(self, by: Any) -> pd.Series:
        if isinstance(by, Hashable) and by in self._rows:
            return self._rows[by]
        if np.ndim(by) != 1 or len(by) != len(self):
            raise OptionError(
                f"by must be one of the columns {listing(self._rows)}, or a group for each of the "
                f"{len(self):,} rows."
            )
        return pd.Series(np.asarray(by), name=getattr(by, "name", None) or "group")


def explain_many(
    model: Any,
    rows: Any,
    data: Any = None,
    *,
    n_jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Explanations:
    """Explain each of several rows, with the same results as single calls of `explain`.

    Parameters
    ----------
    model, data, **options
        As for `explain`.
    rows : frame, array or tensor
        The cases to explain. One that the model cannot take is reported, and the others go on.
    n_jobs : int, optional
        The number of workers, as in joblib, whose ``parallel_config`` can choose another backend.
    progress : bool
        Whether to show a progress bar.
    """
    from joblib import Parallel, delayed, effective_n_jobs
    from tqdm.auto import tqdm

    inspect.signature(explain).bind(model, None, data, **options)
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
        raise OptionError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")
    rows = tables.as_rows(rows)
    count = rows.shape[0]
    cases = [
        rows.iloc[[i]] if isinstance(rows, pd.DataFrame) else rows[i : i + 1] for i in range(count)
    ]
    # The model and the data travel with every task, so a task takes several rows.
    size = min(_MOST_PER_TASK, math.ceil(count / effective_n_jobs(n_jobs) / 4))
    tasks = (
        delayed(_records)(model, cases[i : i + size], data, options) for i in range(0, count, size)
    )
    results: list[SparxRecord | SparxError] = []
    with tqdm(total=count, unit="row", disable=not progress) as bar:
        for part in Parallel(n_jobs, return_as="generator")(tasks):
            results += part
            bar.update(len(part))
    errors = {
        position: each for position, each in enumerate(results) if isinstance(each, SparxError)
    }
    if len(errors) == count:
        raise errors[0]

    original = next(each for each in results if isinstance(each, SparxRecord)).graph.original
    items = tuple(
        None
        if isinstance(each, SparxError)
        else Explanation(
            replace(each, graph=replace(each.graph, original=original)),
            _Deferred(partial(_resumed, each, model, case, data, options)),
        )
        for each, case in zip(results, cases, strict=True)
    )
    return Explanations(items, errors, tables.read_table(rows, np.arange(count)).frame)


def _records(
    model: Any, cases: Sequence[Any], data: Any, options: dict[str, Any]
) -> list[SparxRecord | SparxError]:
    """Explain some rows, and return them without their samples, which take megabytes each."""
    results: list[SparxRecord | SparxError] = []
    for case in cases:
        try:
            results.append(explain(model, case, data, **options)._record)
        except DataError as error:
            results.append(error.with_traceback(None))
    return results


def _resumed(
    record: SparxRecord, model: Any, case: Any, data: Any, options: dict[str, Any]
) -> Sparsifiers:
    again = explain(model, case, data, **options)
    if not all(map(np.array_equal, again.original.weights, record.graph.original.weights)):
        raise ModelError(
            "The model has changed since these rows were explained. Explain them again."
        )
    return again._live


class _Deferred(Sparsifiers):
    """Draws a row's samples again when something needs them, such as a change of size."""

    def __init__(self, resume: partial[Sparsifiers]) -> None:
        self._resume = resume

    def __getattr__(self, name: str) -> Any:
        if name not in ("snapshot", "settings", "_begun", "_browsed"):
            raise AttributeError(name)
        vars(self).update(vars(self._resume()))
        return vars(self)[name]
