"""Share the rows of `explain_many` out among joblib's workers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sparx_widgets.errors import DataError, SparxError
from sparx_widgets.inputs.tabular import tables
from sparx_widgets.inputs.tabular.reader import TableReader
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.sparsifier import Settings, Sparsifiers
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.many import Explanations

Fit = Callable[[Sparsifiers], SparxRecord]
_MOST_PER_TASK = 16


def explain_rows(
    reader: TableReader, rows: Any, settings: Settings, fit: Fit, n_jobs: Any, *, progress: bool
) -> Explanations:
    """Read each row here and fit it there, so that the user's model never travels."""
    from joblib import Parallel, delayed, effective_n_jobs
    from tqdm.auto import tqdm

    rows = tables.as_rows(rows)
    count, cases = rows.shape[0], {}
    errors: dict[int, SparxError] = {}
    items: list[Explanation | None] = [None] * count
    # The network and the data travel with every task, so a task takes several rows.
    size = min(_MOST_PER_TASK, math.ceil(count / effective_n_jobs(n_jobs) / 4))

    def task(start: int) -> Any:
        own = {row: row for row in range(start, min(start + size, count))}
        read, failed = _each(lambda row: reader.read(tables.one_row(rows, row)), own)
        cases.update(read)
        errors.update(failed)
        return delayed(_each)(lambda snapshot: fit(Sparsifiers(snapshot, settings)), read)

    with tqdm(total=count, unit="row", disable=not progress) as bar:
        for records, failed in Parallel(n_jobs, return_as="generator")(
            map(task, range(0, count, size))
        ):
            errors.update(failed)
            for row, record in records.items():
                # A worker's record has its own copy of what the rows share, and no samples.
                graph = replace(record.graph, original=cases[row].mlp)
                shared = replace(record, graph=graph, schema=cases[row].schema)
                items[row] = Explanation(shared, Sparsifiers(cases[row], settings))
            bar.update(min(size, count - bar.n))
    if len(errors) == count:
        raise errors[0]
    frame = tables.read_table(rows, np.arange(count)).frame
    return Explanations(tuple(items), dict(sorted(errors.items())), frame)


def _each(
    job: Callable[[Any], Any], items: Mapping[int, Any]
) -> tuple[dict[int, Any], dict[int, Any]]:
    """Return the results by row, and the errors of the rows that the model cannot take."""
    results, errors = {}, {}
    for row, item in items.items():
        try:
            results[row] = job(item)
        except DataError as error:
            errors[row] = error.with_traceback(None)
    return results, errors
