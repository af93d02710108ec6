"""The object that holds a read model and its data."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

import pandas as pd

from sparx_widgets import limits, options
from sparx_widgets.data.checks import check_case, require_layers
from sparx_widgets.data.tables import one_row
from sparx_widgets.errors import DataError, OptionError, SparxError
from sparx_widgets.media.source import Reader, Source
from sparx_widgets.media.table import TableReader
from sparx_widgets.media.text import TextReader, is_text, is_texts
from sparx_widgets.methods.audit.reading import NO_TABLE, read_audit
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.methods.sparx.sparsifier import Settings
from sparx_widgets.models.copying import copied
from sparx_widgets.models.model import Model
from sparx_widgets.models.text_model import TextModel, takes_text
from sparx_widgets.models.text_predictors import as_text_predictor
from sparx_widgets.neurons.choice import HeadChoice
from sparx_widgets.parallel import RowTask, explain_rows
from sparx_widgets.results.audit import Audit
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.many import Explanations
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.results.repair import Repair
from sparx_widgets.results.workspace import Workspace

Names = Iterable[Any] | Mapping[Any, Any] | None


class Explainer:
    """A model and its data, read and checked once, to explain any number of cases.

    It keeps its own copies, so later changes to the model or the data do not reach it.

    Parameters
    ----------
    model : object
        Anything that predicts: a fitted scikit-learn estimator or pipeline, a torch module, a
        Keras model, a skorch net, a Hugging Face text classifier, an ONNX Runtime session, or a
        function of rows or of texts. Only a network gets a graph. The model is never changed.
    data : frame, array, tensor, tuple of tensors, Dataset, DataLoader or list of str, optional
        Rows as the model or ``preprocess`` takes them, usually the training set. They give the
        real spreads and ranges, and a global explanation needs them.
    labels : array, optional
        The true outcome of each row of ``data``.
    task : {"classification", "regression", "multilabel"}, optional
        How to read a bare network's outputs.
    feature_names : sequence or mapping, optional
        A name for each column, in order or by column. For sequences, one for each variable.
    class_names : sequence or mapping, optional
        A name for each class or output, in ``classes_`` order or by label.
    preprocess : callable or transformer, optional
        From rows like ``data`` to the model's input, such as a scaler that is kept apart. It
        may give an array, a tensor, or a tuple or dict of them.
    threshold : float, optional
        The probability from which the second class, or a label, is the verdict. By default it is
        the model's own.
    shape : tuple of int, optional
        The columns are the pixels of a picture, such as ``(28, 28)``, with channels first or last
        if it has any. Rows of such a shape tell it themselves, unless the model reads sequences.
    together : mapping, optional
        Columns that are one feature, by its name, such as ``{"years": ["age", "age_squared"]}``.
        It needs ``data``.
    seed : int
        The same seed gives the same explanation. Global random state is not used.

    Raises
    ------
    SparxError
        If the model, the rows or an option cannot be used.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neural_network import MLPClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> explainer = Explainer(MLPClassifier([20], max_iter=3000, random_state=0).fit(X, y), X)
    >>> explanation = explainer.explain(X.iloc[0], clusters=3)
    >>> explanation.target, explanation.network
    (0, MLP(4 → 3 → 3, softmax))
    >>> relevance = explainer.relevance(X.iloc[0], rule="paper")
    >>> bool(abs(relevance.relevance[0].sum() - relevance.score) < 1e-6)
    True
    """

    def __init__(
        self,
        model: Any,
        data: Any = None,
        *,
        labels: Any = None,
        task: str | None = None,
        feature_names: Names = None,
        class_names: Names = None,
        preprocess: Any = None,
        threshold: float | None = None,
        shape: Sequence[int] | None = None,
        together: Mapping[str, Sequence[Any]] | None = None,
        seed: int = options.SEED.default,
    ) -> None:
        self._seed, self._has_data = options.SEED(seed), data is not None
        self._name = type(model).__name__
        names = options.own_names(options.FEATURE_NAMES(feature_names))
        classes, shape = options.own_names(class_names), options.SHAPE(shape)
        task, preprocess = options.TASK(task), options.PREPROCESS(preprocess)
        groups = options.groups_of(together)
        model = as_text_predictor(model, classes, task)
        given = model, task, preprocess, options.THRESHOLD(threshold)
        ours = None if takes_text(model, preprocess) else Model.of(*given)
        self._reader: Reader
        self._heads: dict[str, Reader] = {}
        self._text: Callable[[], TextReader] | None = None
        if ours is None or (ours.may_take_text and is_texts(data)):
            if names is not None or shape is not None or groups:
                raise OptionError(
                    "A text's features are its words. Leave out feature_names, shape and together."
                )
            self._reader = TextReader(TextModel.of(*given), data, labels, classes, seed=seed)
        else:
            self._reader = TableReader(
                ours, data, labels, names, classes, shape=shape, together=groups, seed=seed
            )
            if ours.may_take_text and not self._has_data:
                # Without data, only a case can show that a function of the user's takes texts.
                self._text = partial(_text_reader, ours, classes, seed)

    def __repr__(self) -> str:
        return f"Explainer({self._name}, {'with' if self._has_data else 'without'} data)"

    def explain(
        self,
        x: Any = None,
        *,
        clusters: int | Sequence[int] | None = None,
        compression: float | None = None,
        method: str | None = None,
        target: Any = None,
        samples: int | None = None,
        radius: float = options.RADIUS.default,
        reference: Any = None,
        layer: Any = None,
    ) -> Explanation:
        """Explain one case, or all of the data. The reasons and the graph are computed on use.

        Parameters
        ----------
        x : Series, one-row frame, dict, list, array, tensor, str or pair of str, optional
            The case to explain. Without it, the explanation is global.
        clusters : int or sequence of int, optional
            Arguments per hidden layer. ``[6, 0]`` asks a deep network for one layer of six. By
            default there is one layer, with the fewest arguments that are about as good as 8.
        compression : float, optional
            The paper's way to set the size: the share of neurons to do away with, below 1.
        method : {"refined", "paper", "traced"}, optional
            Fit the graph to the model, average the weights as the paper does, or watch one layer
            as the model runs. By default a plain MLP is refined, and any other network traced, and
            all cases share their arguments. With a method, each case gets its own.
        target : label or name, optional
            The class or output to argue about. By default the predicted class; in a global
            explanation, the second of two classes or else the commonest. Of a network that
            returns several heads, it may be a head's name or position, or a pair of that and a
            class.
        samples : int, optional
            The size of the local neighbourhood, of which a fifth is held out. By default it is
            1,800 to tune a graph and 5,000 to fit one, or fewer for a costly traced network.
        radius : float
            The reach of the local neighbourhood, in standard deviations. With any other than 1,
            the case gets arguments of its own.
        reference : row or rows, optional
            What the reasons compare with, by default ``data``: another case, or some cases.
        layer : str or module, optional
            Where a traced network's arguments live. By default, its last hidden layer.
        """
        settings = self._settings(method, samples, radius)
        if x is None and not self._has_data:
            raise DataError(
                "There is nothing to explain. Pass a row as x for a local explanation, or a table "
                "as data for a global one."
            )
        reader, target = self._with_head(self._reader_of(x), x, target)
        source = Source(reader, copied(x, {}), method)
        asked = {"clusters": clusters, "compression": compression, "target": target}
        explanation = Explanation._of(source.read(layer), settings, source, **asked)
        return explanation if reference is None else explanation.with_options(reference=reference)

    def explain_many(
        self, rows: Any, *, n_jobs: int | None = None, progress: bool = True, **chosen: Any
    ) -> Explanations:
        """Explain each of several rows, with the same results as single calls of `explain`.

        The reasons are computed now. So are the graphs if a size or a method is given, and else
        each when it is first needed.

        Parameters
        ----------
        rows : frame, array or tensor
            The cases to explain. One that the model cannot take is reported, and the others go on.
        n_jobs : int, optional
            The number of workers, as in joblib, whose ``parallel_config`` can choose the backend.
        progress : bool
            Whether to show a progress bar.
        **chosen
            Options of `explain`.
        """
        inspect.signature(self.explain).bind(None, **chosen)
        graphs = any(chosen.get(name) is not None for name in ("clusters", "compression", "method"))
        reader = self._reader_of(rows, many=True)
        is_row = isinstance(rows, pd.Series) and rows.index.inferred_type == "string"
        if is_row and isinstance(reader, TableReader):
            raise DataError("rows is a single row. Pass a table, or give that row to explain.")
        rows = reader.rows(rows, "data")
        reader, chosen["target"] = self._with_head(reader, one_row(rows, 0), chosen.get("target"))
        source, layer = Source(reader, None, chosen.get("method")), chosen.pop("layer", None)
        settings = self._settings(*(chosen.pop(n, None) for n in ("method", "samples", "radius")))
        reference, workers = chosen.pop("reference", None), options.N_JOBS(n_jobs)
        task = RowTask(settings, chosen, reference, graphs)
        return explain_rows(source, layer, rows, task, workers, progress=progress)

    def audit(
        self,
        data: Any = None,
        labels: Any = None,
        *,
        by: Any = None,
        against: Any = None,
        target: Any = None,
    ) -> Audit:
        """Find where the model is wrong, how it treats groups, and where it differs from another.

        Parameters
        ----------
        data : table, optional
            At least 100 rows, best some that the model was not trained on. All of them are used.
            By default they are the explainer's own, of which it keeps at most 10,000.
        labels : array, optional
            Their true outcomes. The explainer's own rows may have had theirs already.
        by : column, Series or array, optional
            The groups to compare. The model need not have this column.
        against : model, Explainer or Repair, optional
            Another model of the same outcome, which takes the same rows.
        target : label or name, optional
            The class or output that rates are about, as for a global explanation.
        """
        if not isinstance(self._reader, TableReader):
            raise DataError(NO_TABLE)
        reader, target = (
            self._with_head(self._reader, None, target)
            if self._has_data
            else (self._reader, target)
        )
        assert isinstance(reader, TableReader)
        rival = None if against is None else _rival(reader, against)
        record = read_audit(reader, rival, data, labels, by, target, self._seed)
        sources = tuple(Source(each, None, None) for each in (reader, rival) if each)
        total = len(reader.kept[1]) if reader.kept and data is None else record.count
        return Audit(record, sources, self._settings(), total)

    def relevance(
        self,
        x: Any,
        *,
        rule: str = options.RULE.default,
        target: Any = None,
        grouping: str = options.GROUPING.default,
        clusters: int = options.SHOWN.default,
    ) -> RelevanceExplanation:
        """Explain one case by layer-wise relevance propagation, read as a debate.

        Parameters
        ----------
        x, target
            As for `explain`. Relevance needs neither ``data`` nor ``seed``; clustering does.
        rule : {"epsilon", "paper"}
            The usual epsilon rule, or Definition 3, which shares each bias among the inputs.
        grouping : {"neurons", "clusters"}
            Draw the most relevant neurons, or all of them grouped by SpArX's clusters.
        clusters : int
            How many neurons or clusters to draw for each hidden layer.
        """
        if x is None:
            raise DataError("Relevance is about one case. Pass that row as x.")
        reader, target = self._with_head(self._reader_of(x), x, target)
        snapshot = reader.read(x)
        assert snapshot.case is not None
        require_layers(check_case(snapshot, snapshot.case), "Relevance")
        parts = (
            snapshot.neurons_for("Relevance").as_mlp("Relevance"),
            snapshot.schema,
            snapshot.outputs,
            snapshot.case,
        )
        told = snapshot.notes, check_case(snapshot, snapshot.case)
        record = RelevanceRecord(*parts, snapshot.target(target), rule, 0, None, (), *told)
        first = RelevanceExplanation(record, Workspace(snapshot, self._settings(), record.target))
        return first.with_options(rule=rule, grouping=grouping, clusters=clusters)

    def _reader_of(self, x: Any, *, many: bool = False) -> Reader:
        if self._text and (is_texts(x) if many else is_text(x)):
            self._reader, self._text = self._text(), None
        return self._reader

    def _with_head(self, reader: Reader, x: Any, target: Any) -> tuple[Reader, Any]:
        """Return the reader of the head that ``target`` names, and the target within that."""
        if target is None or (reader.heads is not None and len(reader.heads.names) < 2):
            return reader, target
        own: list[Any] = []
        with suppress(SparxError):
            outputs = reader.read(x).outputs
            own = [*outputs.labels, *outputs.names]
        head, target = (reader.heads or HeadChoice()).split(target, own)
        if head is not None and head not in self._heads:
            self._heads[head] = reader.with_model(cast(Any, replace(reader.model, head=head)))
        return reader if head is None else self._heads[head], target

    def _settings(self, method: Any = None, samples: Any = None, radius: Any = None) -> Settings:
        method, radius = options.METHOD(method), options.RADIUS.or_default(radius)
        samples = options.SAMPLES(samples)
        limits.within(samples or 0, limits.SAMPLES, "samples", "A few thousand are enough.")
        return Settings(method, samples, radius, self._seed)


def _rival(reader: TableReader, against: Any) -> TableReader:
    """Return the reader of another model, with the same data, names and groups of columns."""
    try:
        if isinstance(against, Repair):
            model = against._correction.source.reader.model
        elif isinstance(against, Explainer):
            model = against._reader.model
        else:
            model = Model.of(against, reader.model.task, None, None)
        if isinstance(model, TextModel):
            raise DataError(NO_TABLE)
        return reader.with_model(model)
    except SparxError as error:
        raise type(error)(
            "The model in against must take the same rows and have the same classes. "
            f"Reading it failed: {error}"
        ) from error


def _text_reader(model: Model, class_names: Any, seed: int) -> TextReader:
    ours = TextModel.of(*model.arguments)
    return TextReader(ours, None, None, class_names, seed=seed, waits=True)
