"""The functions that compute explanations."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sparx_widgets.errors import DataError, FileError
from sparx_widgets.explanation import Explanation
from sparx_widgets.files import PathLike
from sparx_widgets.models.reading import likeliest, read
from sparx_widgets.present.archive import from_bytes
from sparx_widgets.present.casting import subject_of
from sparx_widgets.sparx.size import requested_sizes
from sparx_widgets.sparx.study import Settings, Studies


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
    feature_names : sequence, optional
        A name for each column.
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
    reading = read(
        model,
        x,
        data,
        labels=labels,
        task=task,
        feature_names=feature_names,
        class_names=class_names,
        seed=seed,
    )
    sizes = requested_sizes(reading.mlp.widths, clusters, compression)
    index = likeliest(reading) if target is None else reading.outputs.index(target)
    studies = Studies(reading, settings)
    return Explanation(subject_of(studies.get(local=x is not None), sizes, index), studies)


def load(path: PathLike) -> Explanation:
    """Open an explanation that `Explanation.save` wrote. No model is needed, and no code is run.

    Raises
    ------
    FileError
        If the file is missing, damaged, or from a newer version.
    """
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    return Explanation(from_bytes(content, str(path)))
