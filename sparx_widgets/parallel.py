"""Share the rows of `explain_many` out among joblib's workers."""

import itertools
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.data import tables
from sparx_widgets.data.reference import read_reference
from sparx_widgets.data.snapshot import Snapshot
from sparx_widgets.errors import DataError, SparxError, cause
from sparx_widgets.media.source import Source
from sparx_widgets.methods.sparx.sparsifier import Settings
from sparx_widgets.models.copying import copied, reduced
from sparx_widgets.progress import without_thread
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.many import Explanations
from sparx_widgets.shared_pickle import SharedPickle

_MOST_PER_TASK = 32


@dataclass(frozen=True)
class RowTask:
    """What to do with each row."""

    settings: Settings
    asked: Mapping[str, Any]
    """The size and the target."""
    reference: Any
    graphs: bool
    """Whether to fit them now, rather than on use."""

    def __call__(self, snapshot: Snapshot) -> Explanation:
        """Return the explanation, with its reasons computed and without its graph's samples."""
        explanation = Explanation._of(snapshot, self.settings, None, **self.asked)
        if self.reference is not None:
            explanation = explanation.with_options(reference=self.reference)
        explanation._record.effects()
        live = explanation._require_live()
        if self.graphs:
            live.fit()
        live.workspace.forget_samples()
        return explanation


def explain_rows(
    source: Source,
    layer: Any,
    rows: Any,
    task: RowTask,
    n_jobs: Any,
    *,
    progress: bool,
) -> Explanations:
    """Read the rows here, several at a time, and explain them on the workers."""
    from joblib import Parallel, effective_n_jobs
    from joblib.parallel import get_active_backend
    from tqdm.auto import tqdm

    count = rows.shape[0]
    workers = effective_n_jobs(n_jobs)
    backend = get_active_backend()[0]
    errors: dict[int, SparxError] = {}
    items: list[Explanation | None] = [None] * count
    sources: dict[int, Source] = {}
    size = min(_MOST_PER_TASK, math.ceil(count / workers / 4))

    def read_rows(start: int) -> dict[int, Snapshot]:
        own = {row: tables.one_row(rows, row) for row in range(start, min(start + size, count))}
        with _in_this_thread():
            source.reader.expect(list(own.values()))
        sources.update({row: replace(source, x=copied(x, {})) for row, x in own.items()})
        snapshots, failed = _each(lambda each: each.read(layer), {row: sources[row] for row in own})
        errors.update(failed)
        return snapshots

    batches: Iterator[dict[int, Snapshot]] = filter(None, map(read_rows, range(0, count, size)))
    if (first := next(batches, None)) is None:
        raise errors[0]
    example = next(iter(first.values()))
    task = replace(task, reference=read_reference(example, task.reference, task.settings.seed))
    if example.data and task.reference is None:
        example.data.logits(example.predictor)
    batches = itertools.chain([first], batches)
    results: Iterable[tuple[dict[int, Any], dict[int, Any]]] = (_each(task, b) for b in batches)
    # Threads would only take turns, since the limit on numpy's own threads is the process's.
    apart = workers > 1 and not getattr(backend, "uses_threads", False)
    if apart and (shared := _pickled((example, task))):
        # The multiprocessing back end cannot hand results back one by one.
        streams = getattr(backend, "supports_return_generator", True)
        run = Parallel(n_jobs, return_as="generator" if streams else "list")
        results = map(shared.result, run(shared.task(_each, task, each) for each in batches))
    with without_thread(tqdm)(total=count, unit="row", disable=not progress) as bar:
        for explained, failed in results:
            errors.update(failed)
            for row, explanation in explained.items():
                # The source stays in this process, since the workers have no use for it.
                explanation._live.workspace.source = sources[row]
                items[row] = explanation
            bar.update(len(explained) + len(failed))
    if len(errors) == count:
        raise errors[0]
    frame = tables.read_table(rows, np.arange(count)).frame
    if isinstance(rows, pd.DataFrame):
        frame = frame.set_axis(rows.index)
    return Explanations(tuple(items), dict(sorted(errors.items())), frame)


def _pickled(shared: Any) -> SharedPickle | None:
    """Pack what the workers need, or say why the rows are explained in this process instead."""
    try:
        return SharedPickle(shared, reduced)
    except Exception as error:
        logging.getLogger("sparx_widgets").warning(
            "The rows are explained one after another, because the model cannot be pickled and "
            "so cannot be sent to other processes (%s).",
            cause(error),
        )
        return None


def _in_this_thread() -> AbstractContextManager[Any]:
    """Keep a pipeline from sending its own steps to the workers, which may be waiting for it."""
    from joblib import parallel_config

    config: AbstractContextManager[Any] = parallel_config("sequential")
    return config


def _each(
    task: Callable[[Any], Any], items: Mapping[int, Any]
) -> tuple[dict[int, Any], dict[int, Any]]:
    """Return the results by row, and the errors of the rows that the model cannot take."""
    results, errors = {}, {}
    with _in_this_thread():
        for row, item in items.items():
            try:
                results[row] = task(item)
            except DataError as error:
                errors[row] = error.with_traceback(None)
    return results, errors
