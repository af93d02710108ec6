"""The functions that compute explanations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sparx_widgets.arrays import frozen
from sparx_widgets.errors import DataError, FileError, require
from sparx_widgets.inputs.image.pictures import to_uri
from sparx_widgets.inputs.tabular.snapshot import likeliest, read
from sparx_widgets.io.archive import from_bytes
from sparx_widgets.io.files import PathLike
from sparx_widgets.methods.image.relevance import ImageRelevance
from sparx_widgets.methods.lrp.rules import check_rule
from sparx_widgets.methods.sparx.fitting import subject_of
from sparx_widgets.methods.sparx.size import checked_count, requested_sizes
from sparx_widgets.methods.sparx.sparsifier import Settings, Sparsifiers
from sparx_widgets.network.outputs import distinct, name_outputs, short_names
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.image import MOST_GROUPS, ImageExplanation
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.text.image import ImageRecord
from sparx_widgets.text.relevance import RelevanceRecord


def explain(
    model: Any,
    x: Any = None,
    data: Any = None,
    *,
    labels: Any = None,
    clusters: int | Sequence[int] | None = None,
    compression: float | None = None,
    method: str = "refined",
    target: Any = None,
    samples: int | None = None,
    radius: float = 1.0,
    task: str | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Iterable[Any] | Mapping[Any, Any] | None = None,
    seed: int = 0,
) -> Explanation:
    """Explain a neural network as a small graph of arguments.

    Parameters
    ----------
    model : object
        A fitted ``MLPClassifier``, ``MLPRegressor``, torch module, Keras model or skorch net,
        bare or at the end of a ``Pipeline``. It is never changed.
    x : Series, one-row frame, dict, list, array or tensor, optional
        The case to explain. Without it, the explanation is global.
    data : frame, array or tensor, optional
        Rows as the model takes them, usually the training set. They give the real spreads and
        ranges, and a global explanation needs them.
    labels : array, optional
        The true outcome of each row of ``data``.
    clusters : int or sequence of int, optional
        Arguments per hidden layer. By default, the fewest that are faithful, up to 8.
    compression : float, optional
        The paper's way to set the size: the share of neurons to do away with, from 0 to below 1.
    method : {"refined", "paper"}
        Fit the graph to the model, or only average the weights as the paper does.
    target : label or name, optional
        The class or output to argue about. By default the predicted class; in a global
        explanation, the second of two classes or else the commonest.
    samples : int, optional
        The size of the local neighbourhood, 5,000 by default. A fifth is held out.
    radius : float
        The reach of the local neighbourhood, in standard deviations.
    task : {"classification", "regression", "multilabel"}, optional
        How to read a bare network's outputs.
    feature_names : sequence or mapping, optional
        A name for each column, in order or by column.
    class_names : sequence or mapping, optional
        A name for each class or output, in ``classes_`` order or by label.
    seed : int
        The same seed gives the same explanation. Global random state is not used.

    Returns
    -------
    Explanation

    Raises
    ------
    SparxError
        If the model, the rows or an option cannot be used.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neural_network import MLPClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = MLPClassifier([20], max_iter=3000, random_state=0).fit(X, y)
    >>> explanation = explain(model, X.iloc[0], X, clusters=3)
    >>> explanation.network
    MLP(4 → 3 → 3, softmax)
    >>> explanation.target
    0
    """
    settings = Settings(method, samples, radius, seed)
    if x is None and data is None:
        raise DataError(
            "There is nothing to explain. Pass a row as x for a local explanation, or a table as "
            "data for a global one."
        )
    snapshot = read(
        model,
        x,
        data,
        labels=labels,
        task=task,
        feature_names=feature_names,
        class_names=class_names,
        seed=seed,
    )
    sizes = requested_sizes(snapshot.mlp.widths, clusters, compression)
    index = likeliest(snapshot) if target is None else snapshot.outputs.index(target)
    sparsifiers = Sparsifiers(snapshot, settings)
    return Explanation(subject_of(sparsifiers.get(local=x is not None), sizes, index), sparsifiers)


def explain_relevance(
    model: Any,
    x: Any,
    data: Any = None,
    *,
    rule: str = "paper",
    target: Any = None,
    grouping: str = "neurons",
    clusters: int = 4,
    task: str | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Iterable[Any] | Mapping[Any, Any] | None = None,
    seed: int = 0,
) -> RelevanceExplanation:
    """Explain one case by layer-wise relevance propagation, read as a debate.

    Parameters
    ----------
    model, x, data, target, task, feature_names, class_names, seed
        As for `explain`. Relevance itself needs neither ``data`` nor ``seed``; clustering does.
    rule : {"paper", "epsilon"}
        Definition 3, which shares each bias among the inputs, or the usual epsilon rule.
    grouping : {"neurons", "clusters"}
        Draw the most relevant neurons, or all of them grouped by SpArX's clusters.
    clusters : int
        How many neurons or clusters to draw for each hidden layer.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neural_network import MLPClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MLPClassifier([20], max_iter=3000, random_state=0).fit(X, y)
    >>> result = explain_relevance(model, X[0])
    >>> bool(abs(result.relevance[0].sum() - result.score) < 1e-6)
    True
    """
    settings = Settings("refined", None, 1.0, seed)
    if x is None:
        raise DataError("Relevance is about one case. Pass that row as x.")
    snapshot = read(
        model, x, data, task=task, feature_names=feature_names, class_names=class_names, seed=seed
    )
    assert snapshot.case is not None
    record = RelevanceRecord(
        snapshot.mlp,
        snapshot.schema,
        snapshot.outputs,
        snapshot.case,
        likeliest(snapshot),
        "paper",
        0,
        notes=snapshot.notes,
    )
    first = RelevanceExplanation(record, Sparsifiers(snapshot, settings))
    target = first.target if target is None else target
    return first.with_options(rule=rule, target=target, grouping=grouping, clusters=clusters)


def explain_image(
    model: Any,
    image: Any,
    *,
    preprocess: Callable[[Any], Any] | None = None,
    layer: Any = None,
    grouping: str = "filters",
    groups: int = 6,
    target: Any = None,
    rule: str = "paper",
    class_names: Iterable[Any] | Mapping[Any, Any] | None = None,
) -> ImageExplanation:
    """Explain which parts of an image support and attack a class. It needs torch.

    Parameters
    ----------
    model : torch module
        A convolutional classifier, also one from Hugging Face. It is never changed.
    image : tensor, PIL image, array or path
        The model's input, or a photo if ``preprocess`` is given.
    preprocess : callable, optional
        From a PIL image to the model's input, such as a Hugging Face image processor.
    layer : str or module, optional
        Where to cut the model. By default, after its last convolutional activation.
    grouping : {"filters", "nmf"}
        One group per filter, as DAX does, or per factor of the activation, as Olah et al. do.
    groups : int
        How many groups, up to 10.
    target : index or name, optional
        The class to argue about. By default the predicted one.
    rule : {"paper", "epsilon"}
        As for `explain_relevance`.
    class_names : sequence or mapping, optional
        A name for each class. A Hugging Face model brings its own.
    """
    require("torch", "explain_image()")
    from sparx_widgets.network.readers.vision import split_classifier

    count, rule = checked_count("groups", groups, MOST_GROUPS), check_rule(rule)
    classifier = split_classifier(model, image, preprocess, layer)
    logits = frozen(classifier.logits.detach().cpu().double().numpy())
    if class_names is None and classifier.names:
        class_names = short_names(classifier.names)
    elif isinstance(class_names, list | tuple):
        # ImageNet has two classes called "crane".
        class_names = distinct([str(name) for name in class_names])
    outputs = name_outputs(len(logits), "softmax", None, class_names)
    viewing, index = (
        ImageRelevance(classifier),
        int(logits.argmax()) if target is None else outputs.index(target),
    )
    grouped = viewing.grouped(index, grouping, count, rule)
    photo = to_uri(classifier.photo.pixels())
    return ImageExplanation(
        ImageRecord(grouped, photo, logits, classifier.exclusive, outputs), viewing, count
    )


def load(path: PathLike) -> Explanation | RelevanceExplanation | ImageExplanation:
    """Open an explanation that ``save`` wrote. No model is needed, and no code is run.

    Raises
    ------
    FileError
        If the file is missing, damaged, or from a newer version.
    """
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    record = from_bytes(content, str(path))
    if isinstance(record, ImageRecord):
        return ImageExplanation(record)
    return (
        RelevanceExplanation(record) if isinstance(record, RelevanceRecord) else Explanation(record)
    )
