"""Build a framework from the user's relations, from a network, or from plain data, and check it."""

import numbers
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypedDict, TypeVar

import numpy as np

from sparx_widgets import limits
from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import OptionError, guess, listing, quoted
from sparx_widgets.neurons.activations import FAMILIES, Activation
from sparx_widgets.neurons.mlp import MLP
from sparx_widgets.qaf.framework import Framework
from sparx_widgets.qaf.influences import CALIBRATED, SOFTMAX, Influence, influence_of

Built = TypeVar("Built", bound=Framework)
_LARGEST = 1e12


class PlainArgument(TypedDict):
    """While nothing points to it, its strength is its ``value``. Otherwise it has its ``bias``."""

    id: str
    label: str
    influence: str
    parameters: list[float]
    bias: float
    value: float | None


class PlainRelation(TypedDict):
    source: str
    target: str
    weight: float


class PlainDebate(TypedDict):
    """A framework as JSON has it, in a file and in the browser."""

    arguments: list[PlainArgument]
    relations: list[PlainRelation]


def from_relations(
    kind: type[Built], relations: Any, base_scores: Any, biases: Any, activation: Any
) -> Built:
    """Return the framework of `QAF.from_relations`."""
    if not (isinstance(relations, Mapping) and relations):
        raise OptionError(
            "relations must map pairs of ids to weights, like {('rain', 'picnic'): -2}."
        )
    limits.within(len(relations), limits.RELATIONS, "relations", "Build a smaller debate.")
    for pair in relations:
        if not (
            isinstance(pair, tuple)
            and len(pair) == 2
            and all(isinstance(each, str) for each in pair)
        ):
            raise OptionError(
                f"A relation is a pair of ids that are text, like ('a', 'b'), not {pair!r}."
            )
    ids = list(dict.fromkeys(key for pair in relations for key in pair))
    targets = {t for _, t in relations}
    each_own = activation if isinstance(activation, Mapping) else {}
    scores, sums, functions = (
        _by_id(given, ids, what)
        for given, what in (
            (base_scores, "base_scores"),
            (biases, "biases"),
            (each_own, "activation"),
        )
    )
    arguments = []
    for key in ids:
        influence = influence_of(
            functions.get(key, "logistic") if each_own is activation else activation
        )
        argument = PlainArgument(
            id=key,
            label="",
            influence=influence.name,
            parameters=[*influence.parameters],
            bias=0.0,
            value=None,
        )
        if key in sums and (key in scores or key not in targets):
            why = "a base score too" if key in scores else "nothing that points to it"
            raise OptionError(
                f"{key!r} has {why}, so it takes no bias. Give it a base score alone."
            )
        if key in sums:
            argument["bias"] = _number(sums[key], f"The bias of {key!r}")
        elif key in scores:
            score = _number(scores[key], f"The base score of {key!r}")
            (low, high) = influence.ends()
            # An input is never passed through its function, so it may lie on an end of the range.
            bias = (
                influence.inverse(score)
                if key in targets
                else 0.0
                if low <= score <= high
                else None
            )
            if bias is None:
                raise influence.refusal("base score", score, key)
            argument |= {"bias": bias, "value": None if key in targets else score}
        arguments.append(argument)
    listed = [
        PlainRelation(source=s, target=t, weight=weight) for (s, t), weight in relations.items()
    ]
    return from_plain(kind, PlainDebate(arguments=arguments, relations=listed))


def _by_id(given: Any, ids: Sequence[str], what: str) -> Mapping[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise OptionError(f"{what} must map ids to values, not {quoted(given)}.")
    if unknown := [key for key in given or () if key not in ids]:
        raise OptionError(
            f"{what} has the id {unknown[0]!r}, which is in no relation. {guess(unknown[0], ids)}"
            f"There are {listing(ids, 40)}."
        )
    return given or {}


def _number(value: Any, what: str) -> float:
    if not (isinstance(value, numbers.Real) and abs(float(value)) <= _LARGEST):
        raise OptionError(
            f"{what} must be a number of at most {_LARGEST:g} in size, not {quoted(value)}."
        )
    return float(value)


def from_plain(kind: type[Built], plain: PlainDebate) -> Built:
    """Return the framework that plain data stands for, or name what is wrong with it."""
    limits.within(len(plain["arguments"]), limits.ARGUMENTS, "arguments", "Build a smaller debate.")
    limits.within(len(plain["relations"]), limits.RELATIONS, "relations", "Build a smaller debate.")
    known = {each["id"]: each for each in plain["arguments"]}
    if not known or len(known) < len(plain["arguments"]) or not all(key.strip() for key in known):
        raise OptionError("A debate needs arguments, each with an id of its own that is not empty.")
    depths = _depths(list(known), plain["relations"])
    ids = sorted(known, key=depths.__getitem__)
    ordered, at = [known[key] for key in ids], {key: position for position, key in enumerate(ids)}
    inputs = [each for each in ordered if not depths[each["id"]]]
    return kind(
        tuple(ids),
        frozen([depths[key] for key in ids], np.intp),
        tuple(map(_influence, ordered)),
        frozen([_number(each["bias"], f"The bias of {each['id']!r}") for each in ordered]),
        frozen(
            [
                np.nan if a["value"] is None else _number(a["value"], f"The value of {a['id']!r}")
                for a in inputs
            ]
        ),
        frozen(
            [
                [at[r["source"]] for r in plain["relations"]],
                [at[r["target"]] for r in plain["relations"]],
            ],
            np.intp,
        ),
        frozen(
            [
                _number(r["weight"], f"The weight from {r['source']!r} to {r['target']!r}")
                for r in plain["relations"]
            ]
        ),
        {each["id"]: each["label"] for each in ordered if each["label"]},
    )


def _depths(ids: Sequence[str], relations: Sequence[PlainRelation]) -> dict[str, int]:
    """Return the length of the longest chain of relations that leads to each argument."""
    sources: dict[str, list[str]] = {key: [] for key in ids}
    for each in relations:
        if unknown := [key for key in (each["source"], each["target"]) if key not in sources]:
            raise OptionError(f"A relation has the id {unknown[0]!r}, which is no argument.")
        if each["source"] in sources[each["target"]]:
            raise OptionError(
                f"There are two relations from {each['source']!r} to {each['target']!r}."
            )
        sources[each["target"]].append(each["source"])
    depths: dict[str, int] = {}
    try:
        for key in TopologicalSorter(sources).static_order():
            depths[key] = max((depths[source] + 1 for source in sources[key]), default=0)
    except CycleError as error:
        cycle = " → ".join(map(repr, error.args[1]))
        raise OptionError(f"The relations form a cycle: {cycle}. Remove one of them.") from None
    return depths


def _influence(argument: PlainArgument) -> Influence:
    name, parameters = argument["influence"], tuple(argument["parameters"])
    fits = {"platt": len(parameters) == 3, "isotonic": len(parameters) % 2 == 1 < len(parameters)}
    if name not in (*FAMILIES, SOFTMAX, *CALIBRATED) or not fits.get(name, len(parameters) == 1):
        raise OptionError(
            f"{argument['id']!r} has no known activation: {name!r} with {parameters}."
        )
    return Influence(
        name, tuple(_number(each, f"A parameter of {argument['id']!r}") for each in parameters)
    )


def to_plain(framework: Framework, values: Array | None = None) -> PlainDebate:
    """Return a framework as plain data, with these values for its inputs in place of its own."""
    own = (framework._values if values is None else values).tolist()
    known = {
        key: value for key, value in zip(framework.inputs, own, strict=True) if not np.isnan(value)
    }
    parts = zip(framework.ids, framework._influences, framework._biases.tolist(), strict=True)
    return PlainDebate(
        arguments=[
            PlainArgument(
                id=key,
                label=framework._labels.get(key, ""),
                influence=name,
                parameters=[*parameters],
                bias=bias,
                value=known.get(key),
            )
            for key, (name, parameters), bias in parts
        ],
        relations=[
            PlainRelation(source=r.source, target=r.target, weight=r.weight)
            for r in framework.relations
        ],
    )


def from_network(
    kind: type[Built], network: MLP, ids: Sequence[Sequence[str]], labels: Mapping[str, str]
) -> Built:
    """Read each neuron as an argument. ``ids`` names them layer by layer, inputs first.

    A single sigmoid unit becomes two arguments with opposite edges, one for each class.
    """
    weights, biases, head = list(network.weights), list(network.biases), network.head
    if head.kind == "binary":
        weights[-1], biases[-1] = (
            np.concatenate([-each[-1], each[-1]]) for each in (weights, biases)
        )
    influences = [Influence("identity")] * network.n_inputs
    for function, width in zip(network.functions, network.widths, strict=True):
        influences += _of_each(function, width)
    if head.calibrated:
        influences += [
            Influence(head.link.name, (sign, *head.link.parameter.ravel().tolist()))
            for sign in (-1.0, 1.0)
        ]
    elif head.kind == "regression":
        influences += _of_each(head.link, len(ids[-1]))
    else:
        influences += [Influence(SOFTMAX if head.kind == "softmax" else "logistic")] * len(ids[-1])
    starts = np.cumsum([0, *map(len, ids)])
    ends = [
        np.indices(w.shape).reshape(2, -1)[::-1] + starts[d : d + 2, None]
        for d, w in enumerate(weights)
    ]
    return kind(
        _distinct(ids),
        frozen(np.repeat(np.arange(len(ids)), np.diff(starts)), np.intp),
        tuple(influences),
        frozen(np.concatenate([np.zeros(network.n_inputs), *biases])),
        frozen(np.full(network.n_inputs, np.nan)),
        frozen(np.hstack(ends), np.intp),
        frozen(np.concatenate([each.ravel() for each in weights])),
        labels,
    )


def _of_each(function: Activation, count: int) -> list[Influence]:
    return [
        Influence(function.name, (each,))
        for each in np.broadcast_to(function.parameter, count).tolist()
    ]


def _distinct(ids: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Add a prime to a column or a class that is called like an argument, or like another."""
    taken = {key for layer in ids[1:-1] for key in layer}

    def own(key: str) -> str:
        while key in taken:
            key += "′"
        taken.add(key)
        return key

    return (*map(own, ids[0]), *(key for layer in ids[1:-1] for key in layer), *map(own, ids[-1]))
