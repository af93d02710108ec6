"""Share the rows of `explain_many` out among joblib's workers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sparx_widgets.errors import DataError, SparxError
from sparx_widgets.inputs.tabular import tables
from sparx_widgets.inputs.tabular.reference import read_reference
from sparx_widgets.inputs.tabular.snapshot import Snapshot
from sparx_widgets.methods.reasons.attributor import Attributor
from sparx_widgets.methods.sparx.fitting import fit_record, with_evidence
from sparx_widgets.methods.sparx.record import SparxRecord
from sparx_widgets.methods.sparx.size import Sizes
from sparx_widgets.methods.sparx.sparsifier import Settings, Sparsifiers
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.many import Explanations

_MOST_PER_TASK = 16


@dataclass(frozen=True)
class Job:
    """What to do with each row."""

    settings: Settings
    asked: Callable[[Sparsifiers], tuple[Sizes | None, int]]
    """Gives the size and the target."""
    reference: Any

    def __call__(self, snapshot: Snapshot) -> tuple[SparxRecord, dict[Any, Any]]:
        """Return the fitted record, and apart from it the reasons, whose source stays here."""
        sparsifiers = Sparsifiers(snapshot, self.settings)
        sparsifier = sparsifiers.get(local=True)
        reasons = sparsifier.attributor.about(snapshot.case, self.reference)
        record = replace(fit_record(sparsifier, *self.asked(sparsifiers)), reasons=reasons)
        record.effects(components=True)
        return replace(with_evidence(record, snapshot), reasons=None), reasons.known


def explain_rows(
    read: Callable[[Any], Snapshot], rows: Any, job: Job, n_jobs: Any, *, progress: bool
) -> Explanations:
    """Read each row here and fit it there, so that the user's model never travels."""
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend
    from tqdm.auto import tqdm

    count, cases = rows.shape[0], {}
    errors: dict[int, SparxError] = {}
    items: list[Explanation | None] = [None] * count
    # The network and the data travel with every task, so a task takes several rows.
    size = min(_MOST_PER_TASK, math.ceil(count / effective_n_jobs(n_jobs) / 4))

    def read_rows(start: int) -> tuple[dict[int, Any], dict[int, Any]]:
        own = {row: row for row in range(start, min(start + size, count))}
        return _each(lambda row: read(tables.one_row(rows, row)), own)

    if job.reference is not None:
        readable = (s for start in range(0, count, size) for s in read_rows(start)[0].values())
        if first := next(readable, None):
            job = replace(job, reference=read_reference(first, job.reference, job.settings.seed))

    def task(start: int) -> Any:
        snapshots, failed = read_rows(start)
        cases.update(snapshots)
        errors.update(failed)
        return delayed(_each)(job, snapshots)

    with tqdm(total=count, unit="row", disable=not progress) as bar:
        # The multiprocessing back end cannot hand results back one by one.
        streams = getattr(get_active_backend()[0], "supports_return_generator", True)
        run = Parallel(n_jobs, return_as="generator" if streams else "list")
        for records, failed in run(map(task, range(0, count, size))):
            errors.update(failed)
            for row, (record, known) in records.items():
                # A worker's record has its own copy of what the rows share, and no samples.
                own = cases[row]
                reasons = Attributor(
                    own, own.case, job.reference, job.settings.seed, known, job.settings.samples
                )
                graph = replace(record.graph, original=own.network)
                shared = replace(
                    record, graph=graph, schema=own.schema, case=own.case, reasons=reasons
                )
                items[row] = Explanation(shared, Sparsifiers(own, job.settings))
            bar.update(min(size, count - bar.n))
    if len(errors) == count:
        raise errors[0]
    frame = tables.read_table(rows, np.arange(count)).frame
    if isinstance(rows, pd.DataFrame):
        frame = frame.set_axis(rows.index)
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
