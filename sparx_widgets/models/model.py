"""Our own copy of the user's model, which later changes to theirs do not reach."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

from sparx_widgets.errors import ModelError
from sparx_widgets.libraries import ContextMaker, sklearn_scope
from sparx_widgets.models.adapters.base import Adapter, Calls, KnownColumns, Signature
from sparx_widgets.models.adapters.estimators import columns_of_step, method_of
from sparx_widgets.models.adapters.networks import NetworkAdapter
from sparx_widgets.models.copying import Memo, copied
from sparx_widgets.models.detection import adapter_for, columns_of
from sparx_widgets.models.hugging_face import config_of
from sparx_widgets.models.meaning import Declared
from sparx_widgets.models.wrappers import ModelParts, unwrap
from sparx_widgets.threads import quiet


@dataclass(frozen=True)
class Function:
    """A function of the user's as a step of a pipeline."""

    transform: Callable[[Any], Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A model taken apart, with the user's options for it. Nothing has run yet."""

    parts: ModelParts
    adapter: Adapter
    network: NetworkAdapter | None
    """The same adapter if the model has neurons, and else None."""
    no_neurons_note: str
    """What to tell the user if it has none."""
    preprocess: Any
    """The user's own ``preprocess``, which is also the first of the steps."""
    task: str | None
    threshold: float | None
    sklearn_scope: ContextMaker
    head: str | None = None
    """The head that is explained, if the user chose one."""

    @classmethod
    def of(cls, model: Any, task: str | None, preprocess: Any, threshold: float | None) -> Self:
        """Copy the user's model, or refuse one that is not ready to be explained."""
        owner, method = method_of(model)
        theirs, memo = unwrap(owner), Memo()
        adapter = adapter_for(theirs.core, method)(theirs.core, method, memo)
        before = [] if preprocess is None else [("preprocess", _as_step(preprocess))]
        parts = replace(
            theirs,
            steps=tuple((name, copied(step, memo)) for name, step in (*before, *theirs.steps)),
            core=adapter.model,
            targets=tuple(copied(target, memo) for target in theirs.targets),
            calibrator=copied(theirs.calibrator, memo),
            wrappers=tuple(copied(each, memo) for each in theirs.wrappers),
        )
        adapter.check_task(task or parts.task)
        return cls(
            parts=parts,
            adapter=adapter,
            network=adapter if isinstance(adapter, NetworkAdapter) else None,
            no_neurons_note=adapter.no_neurons_note,
            preprocess=parts.steps[0][1] if before else None,
            task=task,
            threshold=threshold,
            sklearn_scope=sklearn_scope(),
        )

    def with_task(self, task: str | None) -> Self:
        """Return the model whose outputs are read in this way."""
        self.adapter.check_task(task)
        return replace(self, task=task)

    def without_neurons(self, note: str) -> Self:
        """Return the model as one that is only called, since its neurons cannot be read."""
        return replace(self, network=None, no_neurons_note=note)

    @property
    def whole(self) -> Any:
        """Our copy of the model, with all its wrappers."""
        return (*self.parts.wrappers, self.parts.core)[0]

    @property
    def arguments(self) -> tuple[Any, str | None, Any, float | None]:
        """The arguments of `of` that make another model like this one, from our copies."""
        model = getattr(self.whole, self.adapter.method) if self.adapter.method else self.whole
        return model, self.task, self.preprocess, self.threshold

    def duplicate(self) -> Self:
        """Return the same network with weights of its own."""
        assert self.network is not None
        whole = copied(self.whole, {id(self.parts.core): self.network.duplicate()})
        if whole is self.whole:
            raise ModelError(
                f"The {type(whole).__name__} cannot be copied, so none can be trained."
            )
        return self._of(whole)

    def reloaded(self) -> Self:
        """Return the model anew, with the weights that its copy has now."""
        return self._of(self.whole)

    def _of(self, whole: Any) -> Self:
        other = self.of(whole, *self.arguments[1:])
        return replace(other, head=self.head, sklearn_scope=self.sklearn_scope)

    @cached_property
    def core_columns(self) -> KnownColumns:
        """What the core knows of the columns that it is given, after any steps."""
        return columns_of(self.parts.core)

    @cached_property
    def columns(self) -> KnownColumns:
        """What is known of the columns of the user's rows."""
        return columns_of_step(self.parts.steps[0][1]) if self.parts.steps else self.core_columns

    @property
    def signature(self) -> Signature:
        """The inputs that the first step takes."""
        return Signature() if self.parts.steps else self.adapter.signature

    @property
    def takes_numbers(self) -> bool:
        """Whether it is a network without preprocessing, which takes numbers alone."""
        return self.network is not None and not self.parts.steps

    @property
    def may_take_text(self) -> bool:
        """Whether the model might take texts, because nothing shows that it takes a table."""
        known = config_of(self.parts.core) is not None
        return known or (not self.takes_numbers and self.columns.width is None)

    @cached_property
    def calls(self) -> Calls:
        """The user's calls of the whole model, on rows before any preprocessing."""
        own = self.adapter.calls(self.whole)
        steps = [step for _, step in self.parts.steps]
        if not own.core_only:
            steps = [] if self.preprocess is None else [self.preprocess]
        verdicts = own.verdicts and partial(_after, steps, own.verdicts)
        return replace(own, outputs=partial(_after, steps, own.outputs), verdicts=verdicts)

    def call(self, rows: Any) -> Any:
        """Return what the user's own call gives for some rows."""
        with self.scope(), quiet():
            return self.calls.outputs(rows)

    def call_whole(self, method: str, rows: Any) -> Any:
        """Call a method of the whole model, on rows before any preprocessing."""
        given = rows if self.preprocess is None else self.preprocess.transform(rows)
        return getattr(self.whole, method)(given)

    def declared(self, head: str) -> Declared:
        """Return what the library and the wrappers say of the outputs of a head."""
        own, parts = self.adapter.declared(head), self.parts
        return replace(
            own,
            head_name=head,
            task=parts.task or own.task,
            classes=own.classes if parts.classes is None else tuple(parts.classes),
            threshold=own.threshold if parts.threshold is None else parts.threshold,
        )

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Let our copy run as the model did when it was given."""
        with self.sklearn_scope(), self.adapter.scope():
            yield


def _after(steps: list[Any], call: Callable[[Any], Any], rows: Any) -> Any:
    for step in steps:
        rows = step.transform(rows)
    return call(rows)


def _as_step(preprocess: Any) -> Any:
    """Return ``preprocess`` as a step of a pipeline.

    A bound ``transform`` method is replaced by its transformer, which knows its columns.
    """
    if getattr(preprocess, "__name__", "") == "transform":
        preprocess = getattr(preprocess, "__self__", preprocess)
    return preprocess if hasattr(preprocess, "transform") else Function(preprocess)
