"""Signs that the rows are not what the model was made for.

A check yields a `Finding` for each sign. To add one, write it, list it at the end, and give its
key a template under ``check.``.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from sparx_widgets.arrays import Array
from sparx_widgets.data.codebook import keys
from sparx_widgets.data.features import find_outliers
from sparx_widgets.data.parts import code_text, mean_text, quantity
from sparx_widgets.data.privacy import nearest_level
from sparx_widgets.data.schema import Case, Feature
from sparx_widgets.data.snapshot import Finding, Snapshot
from sparx_widgets.errors import DataError, ModelError

_FEWEST_ROWS = 20
"""With fewer rows than this, the data shows nothing that is worth a warning."""
_MOST_ROWS = 500
"""About so many rows are checked for extreme outputs."""
_MOST_ALIKE = 3
"""One check gives at most so many warnings."""
_RELATED = 0.5
"""From this correlation on, outputs that miss the labels are taken to be in other units."""


def far_from_the_scaler(snapshot: Snapshot) -> Iterator[Finding]:
    """The table is not like the one that a scaler in the pipeline was fitted on."""
    data, far = snapshot.data, []
    for position, feature, (mean, spread) in _scaled(snapshot):
        values = data.codes[:, position] if data else np.empty(0)
        if len(values := values[~np.isnan(values)]) >= _FEWEST_ROWS:
            low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
            far.append((max(abs(middle - mean), (high - low) / 3) / spread, middle, feature, mean))
    if far:
        distance, middle, feature, mean = max(far, key=lambda each: each[0])
        if distance > 4 or np.median([each[0] for each in far]) > 2.5:
            texts = {"value": mean_text(feature, middle), "mean": mean_text(feature, mean)}
            yield Finding("scaler", {"name": feature.name} | texts)


def saturated(snapshot: Snapshot) -> Iterator[Finding]:
    """The network's outputs are extreme, as when it gets raw rows in place of scaled ones."""
    if (network := snapshot.predictor.neurons) is None:
        return
    many = snapshot.data and len(snapshot.data.codes) >= _FEWEST_ROWS
    if snapshot.data and many:
        rows = snapshot.data.encoded[:: len(snapshot.data.encoded) // _MOST_ROWS + 1]
    elif snapshot.case:
        rows = snapshot.case.encoded[None]
    else:
        return
    logits = network.logits(rows)
    sizes = np.delete(np.median(abs(rows), axis=0), list(snapshot.encoder.codes))
    unscaled = sizes.max(initial=0) > (2.5 if many else 10)
    if network.head.kind == "regression":
        if unscaled and np.median(abs(logits).max(1)) > snapshot.reach:
            yield Finding("huge", {"value": quantity(float(np.median(network.head(logits))))})
        return
    softmax = network.head.kind == "softmax"
    margins = np.diff(np.sort(logits)[:, -2:])[:, 0] if softmax else abs(logits).min(1)
    answers = network.head.decisions(network.head(logits))
    absent = softmax and len(np.unique(answers)) < network.n_outputs <= len(rows) / 20
    if not many:
        if unscaled and margins[0] > 50:
            yield Finding("saturated.case", {})
    elif unscaled and (answers == answers[0]).all() and np.median(margins) > 2:
        yield Finding("constant", {})
    elif (np.quantile(margins, 0.1) > (12 if unscaled else 30) and not snapshot.schema.shape) or (
        unscaled and absent and np.median(margins) > 9
    ):
        yield Finding("saturated", {})


def no_better_than_chance(snapshot: Snapshot) -> Iterator[Finding]:
    """The model does not predict the labels."""
    data, head = snapshot.data, snapshot.predictor.head
    if data is None or data.outcomes is None or data.predictions is None:
        return
    true, variance = data.outcomes, data.outcomes.var(0).sum()
    if len(true) < _FEWEST_ROWS or not variance:
        return
    if ((data.predictions - true) ** 2).mean(0).sum() < 0.98 * variance:
        return
    if head.kind == "regression":
        centred = data.predictions - data.predictions.mean(0)
        together = (centred * (true - true.mean(0))).mean(0).sum()
        related = together > _RELATED * np.sqrt(centred.var(0).sum() * variance)
        yield Finding("chance.units" if related else "chance.value", {})
        return
    # A model that favours a rare class has poor probabilities, but still tells the classes apart.
    said = head.decisions(data.predictions)
    said = said == np.arange(true.shape[1]) if head.exclusive else said
    together = ((said - said.mean(0)) * (true - true.mean(0))).mean(0).sum()
    if together <= max(0.15, 2.5 / len(true) ** 0.5) * np.sqrt(said.var(0).sum() * variance):
        yield Finding("chance", {"accuracy": f"{(said == true).all(1).mean():.0%}"})


def outliers_in_the_data(snapshot: Snapshot) -> Iterator[Finding]:
    """A few values of a column are far beyond all others, as a code for "missing" would be."""
    if (data := snapshot.data) is None or snapshot.schema.shape:
        return
    numbers = [(i, f) for i, f in enumerate(snapshot.schema.variables) if f.kind == "number"]
    found = {f.name: find_outliers(data.codes[:, i]) for i, f in numbers if f.used and not f.date}
    # If more than a tenth of the rows have an outlier somewhere, the table is just heavy-tailed.
    if len(set().union(*found.values())) <= max(1, len(data.codes) // 10):
        for name, rows in found.items():
            if len(rows):
                values = {
                    "name": name,
                    "row": str(data.positions[rows[0]]),
                    "count": f"{len(rows):,}",
                }
                yield Finding("extremes" if len(rows) > 1 else "extreme", values)


def network_differs_on_the_data(snapshot: Snapshot) -> Iterator[Finding]:
    """The model changes what its network says for some rows, which no graph can show."""
    data, predictor = snapshot.data, snapshot.predictor
    if data and predictor.call and (share := 1 - data.prediction(predictor).same.mean()):
        yield Finding("differs.data", {"share": f"{share:.0%}" if share >= 0.01 else "under 1%"})


def network_differs_on_the_case(snapshot: Snapshot) -> Iterator[Finding]:
    """The model changes what its network says for the case."""
    if snapshot.case and not snapshot.case.same:
        yield Finding("differs", {})


def verdict_differs(snapshot: Snapshot) -> Iterator[Finding]:
    """The model's ``predict`` picks another class for the case than its probabilities favour."""
    if snapshot.case and snapshot.case.verdict is not None:
        yield Finding("verdict", {"name": snapshot.outputs.names[snapshot.case.verdict]})


def unseen_in_the_data(snapshot: Snapshot) -> Iterator[Finding]:
    """Many rows have levels that the pipeline never saw."""
    for position, feature in enumerate(snapshot.schema.variables):
        unseen = _untrained(snapshot, feature) if snapshot.data else []
        if snapshot.data and unseen and (share := feature.frequencies[unseen].sum()) >= 0.05:
            level, codes = max(unseen, key=lambda i: feature.frequencies[i]), snapshot.data.codes
            if _is_ignored(snapshot, codes[(codes[:, position] == level).argmax()], position):
                values = {"name": feature.name, "share": f"{share:.0%}"}
                if level in feature.common_levels:
                    yield _unseen("unseen.data", snapshot, feature, level, values)
                else:
                    yield Finding("unseen.data.rare", values)


def unseen_in_the_case(snapshot: Snapshot) -> Iterator[Finding]:
    """The case has a level that the pipeline never saw."""
    for position, feature in enumerate(snapshot.schema.variables):
        if snapshot.case and feature.used and feature.levels and len(feature.columns) == 1:
            level = int(snapshot.case.codes[position])
            if feature.columns[0] in snapshot.hints.codes and not feature.frequencies[level]:
                yield Finding("code", {"name": feature.name, "value": feature.levels[level]})
            if feature.columns[0] in snapshot.hints.levels:
                unseen = level in _untrained(snapshot, feature)
            else:
                unseen = not feature.frequencies[level]
            if unseen and _is_ignored(snapshot, snapshot.case.codes, position):
                yield _unseen("unseen", snapshot, feature, level, {"name": feature.name})


def far_from_the_others(snapshot: Snapshot) -> Iterator[Finding]:
    """The case has a number far outside the data, or far from what a scaler saw."""
    case, data = snapshot.case, snapshot.data if snapshot.schema.source == "data" else None
    if snapshot.schema.medium == "pixels":
        # In a picture, ink on a pixel that is usually blank is no mistake.
        return
    scales = {position: scale for position, _, scale in _scaled(snapshot)}
    for position, feature in enumerate(snapshot.schema.variables):
        if not (case and feature.used and feature.kind == "number") or feature.identifier:
            continue
        own, (mean, spread) = case.codes[position], scales.get(position, (0.0, 0.0))
        if data and len(data.codes) >= _FEWEST_ROWS:
            mean, spread = feature.mean, feature.spread
        if spread and abs(own - mean) > 10 * spread:
            seen = data.codes[:, position] if data else np.empty(0)
            if not (abs(seen - mean) > abs(own - mean) / 2).any():
                values = {"value": code_text(feature, own), "mean": mean_text(feature, mean)}
                yield Finding("far", {"name": feature.name} | values)


def _scaled(snapshot: Snapshot) -> Iterator[tuple[int, Feature, tuple[float, float]]]:
    for position, feature in enumerate(snapshot.schema.variables):
        scale = snapshot.hints.scales.get(feature.columns[0]) if feature.kind == "number" else None
        if feature.used and scale and scale[1] > 0:
            yield position, feature, scale[:2]


def _untrained(snapshot: Snapshot, feature: Feature) -> list[int]:
    """Return the levels of a feature that the pipeline did not see in training."""
    column = feature.columns[0]
    if not feature.used or column not in snapshot.hints.levels:
        return []
    known = set(keys(snapshot.hints.levels[column]))
    values = keys(snapshot.encoder.codebook.values[column])
    filled = snapshot.hints.placeholders
    gaps = [None, filled[column]] if column in filled else []
    return [level for level, value in enumerate(values) if value not in known and value not in gaps]


def _is_ignored(snapshot: Snapshot, codes: Array, position: int) -> bool:
    """Whether the pipeline encodes a row's level just as it would encode a nonsense string.

    A level that looks unseen may be fine, because an earlier step may tidy its spelling.
    """
    encoder, column = snapshot.encoder, snapshot.schema.features[position].columns[0]
    frame = encoder.codebook.frame(codes[None])
    if column in snapshot.hints.declared:
        return bool(frame[column].notna().all())
    if not isinstance(frame[column].iloc[0], str):
        return column in snapshot.hints.levels
    try:
        own = encoder.transform(frame)
        frame[column] = "\N{REPLACEMENT CHARACTER}"
        return np.allclose(own, encoder.transform(frame))
    except DataError:
        return False


def _unseen(
    key: str, snapshot: Snapshot, feature: Feature, level: int, values: dict[str, str]
) -> Finding:
    untrained, text = _untrained(snapshot, feature), feature.levels[level]
    known = [i for i in range(len(feature.levels)) if i != level and i not in untrained]
    close = nearest_level(text, feature, known)
    return Finding(f"{key}.near" if close else key, values | {"value": text, "near": close or ""})


Check = Callable[[Snapshot], Iterator[Finding]]
OF_DATA: tuple[Check, ...] = (
    far_from_the_scaler,
    saturated,
    no_better_than_chance,
    unseen_in_the_data,
    outliers_in_the_data,
    network_differs_on_the_data,
)
OF_CASE: tuple[Check, ...] = (
    unseen_in_the_case,
    far_from_the_others,
    network_differs_on_the_case,
    verdict_differs,
)


def check_data(snapshot: Snapshot) -> tuple[Finding, ...]:
    """Run the checks that all cases of an explainer share."""
    return _run(OF_DATA, snapshot)


def check_case(snapshot: Snapshot, case: Case | None) -> tuple[Finding, ...]:
    """Return the findings on a case, followed by those on the data."""
    return (*_run(OF_CASE, replace(snapshot, case=case)), *snapshot.findings)


def layers_hold(findings: Iterable[Finding], *, overall: bool = False) -> bool:
    """Whether the layers that were read give the model's outputs, for the case or all the data."""
    return all(each.key != ("differs.data" if overall else "differs") for each in findings)


def require_layers(findings: Iterable[Finding], purpose: str, *, overall: bool = False) -> None:
    """Raise an error if those layers differ from the model, so that ``purpose`` would mislead."""
    if not layers_hold(findings, overall=overall):
        raise ModelError(
            f"{purpose} works on the network's layers, but here the model changes what those say. "
            "Its reasons() hold. To look inside the layers, pass the plain network."
        )


def _run(checks: tuple[Check, ...], snapshot: Snapshot) -> tuple[Finding, ...]:
    return tuple(found for check in checks for found in islice(check(snapshot), _MOST_ALIKE))
