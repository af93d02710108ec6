"""The one-line calls."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from sparx_widgets.errors import DataError, FileError, OptionError, listing, require
from sparx_widgets.explainer import Explainer, Names
from sparx_widgets.files import PathLike
from sparx_widgets.media.data_uris import to_uri
from sparx_widgets.media.sequence import window_names
from sparx_widgets.methods.audit.reading import NO_LABELS, NO_ROWS
from sparx_widgets.methods.image.contributions import ImageRecord
from sparx_widgets.methods.image.relevance import ImageRelevance
from sparx_widgets.methods.lrp.contributions import RelevanceRecord
from sparx_widgets.options import GROUPING, GROUPS, IMAGE_GROUPING, RADIUS, RULE, SEED, SHOWN, TASK
from sparx_widgets.results.audit import Audit
from sparx_widgets.results.explanation import Explanation
from sparx_widgets.results.image import ImageExplanation
from sparx_widgets.results.many import Explanations
from sparx_widgets.results.qaf import QAF
from sparx_widgets.results.relevance import RelevanceExplanation
from sparx_widgets.results.repair import Repair
from sparx_widgets.storage import debates
from sparx_widgets.storage.archive import from_document, parsed

_READING = inspect.signature(Explainer).parameters


def explain(
    model: Any,
    x: Any = None,
    data: Any = None,
    *,
    labels: Any = None,
    clusters: int | Sequence[int] | None = None,
    compression: float | None = None,
    method: str | None = None,
    target: Any = None,
    samples: int | None = None,
    radius: float = RADIUS.default,
    reference: Any = None,
    layer: Any = None,
    task: str | None = None,
    feature_names: Names = None,
    class_names: Names = None,
    preprocess: Any = None,
    threshold: float | None = None,
    shape: Sequence[int] | None = None,
    together: Mapping[str, Sequence[Any]] | None = None,
    seed: int = SEED.default,
) -> Explanation:
    """Explain one case, or all of ``data``: the model's reasons, and a small graph of arguments.

    This is ``Explainer(model, data, ...).explain(x, ...)``, where the options are described.
    ``model`` may also be an `Explainer`.
    """
    if feature_names is None and shape is None:
        feature_names = window_names(x, data)
    read = {"task": task, "feature_names": feature_names, "class_names": class_names, "seed": seed}
    fit = {"method": method, "target": target, "samples": samples, "radius": radius}
    explainer = _explainer(
        model,
        data=data,
        labels=labels,
        preprocess=preprocess,
        threshold=threshold,
        shape=shape,
        together=together,
        **read,
    )
    return explainer.explain(
        x, clusters=clusters, compression=compression, reference=reference, layer=layer, **fit
    )


def explain_many(
    model: Any,
    rows: Any,
    data: Any = None,
    *,
    n_jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Explanations:
    """Explain each of several rows, with any option of `explain`. See `Explainer.explain_many`."""
    read = {name: options.pop(name) for name in _READING if name in options}
    explainer = _explainer(model, data=data, **read)
    return explainer.explain_many(rows, n_jobs=n_jobs, progress=progress, **options)


def audit(
    model: Any,
    data: Any = None,
    labels: Any = None,
    *,
    by: Any = None,
    against: Any = None,
    target: Any = None,
    **options: Any,
) -> Audit:
    """Find where a model is wrong, how it treats groups, and where it differs from another.

    See `Explainer.audit`. The ``options`` are those of `Explainer`, which ``model`` may also be.
    """
    if isinstance(model, Explainer):
        return _explainer(model, **options).audit(
            data, labels, by=by, against=against, target=target
        )
    if isinstance(model, Repair):
        raise OptionError("Pass repair.model as the model, or the repair as against=.")
    if data is None or labels is None:
        raise DataError(NO_LABELS if labels is None and data is not None else NO_ROWS)
    explainer = Explainer(model, data, labels=labels, **options)
    return explainer.audit(data, labels, by=by, against=against, target=target)


def explain_relevance(
    model: Any,
    x: Any,
    data: Any = None,
    *,
    rule: str = RULE.default,
    target: Any = None,
    grouping: str = GROUPING.default,
    clusters: int = SHOWN.default,
    task: str | None = None,
    feature_names: Names = None,
    class_names: Names = None,
    preprocess: Any = None,
    threshold: float | None = None,
    seed: int = SEED.default,
) -> RelevanceExplanation:
    """Explain one case by layer-wise relevance propagation. See `Explainer.relevance`."""
    read = {"task": task, "feature_names": feature_names, "class_names": class_names, "seed": seed}
    explainer = _explainer(model, data=data, preprocess=preprocess, threshold=threshold, **read)
    return explainer.relevance(x, rule=rule, target=target, grouping=grouping, clusters=clusters)


def explain_image(
    model: Any,
    image: Any,
    *,
    preprocess: Callable[[Any], Any] | None = None,
    layer: Any = None,
    grouping: str = IMAGE_GROUPING.default,
    groups: int = GROUPS.default,
    target: Any = None,
    rule: str = RULE.default,
    class_names: Names = None,
    task: str | None = None,
) -> ImageExplanation:
    """Explain which parts of an image support and attack a class. It needs torch.

    Parameters
    ----------
    model : torch module
        A convolutional classifier, also one from Hugging Face. It is never changed.
    image : tensor, PIL image, array, path or file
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
    rule : {"epsilon", "paper"}
        As for `explain_relevance`.
    class_names : sequence or mapping, optional
        A name for each class. A Hugging Face or timm model brings its own.
    task : {"classification", "multilabel", "regression"}, optional
        How to read raw outputs. Without this or other evidence, they are shown as they are.
    """
    require("torch", "explain_image()")
    from sparx_widgets.media.photo import read_photo
    from sparx_widgets.models.image_model import read_image_model
    from sparx_widgets.neurons.readers.vision import takes_grey

    count, rule, grouping = GROUPS(groups), RULE(rule), IMAGE_GROUPING(grouping)
    photo = read_photo(image, preprocess, grey=takes_grey(model))
    read = read_image_model(model, photo.as_input(photo.batch), layer, TASK(task), class_names)
    index = read.default_target if target is None else read.outputs.index(target)
    relevance = ImageRelevance(read.classifier, photo)
    record = ImageRecord(
        relevance.grouped(index, grouping, count, rule),
        to_uri(photo.pixels()),
        read.logits,
        read.exclusive,
        read.outputs,
        read.regression,
        read.assumed,
    )
    return ImageExplanation(record, relevance, count)


def load(
    path: PathLike | IO[bytes] | IO[str],
) -> Explanation | RelevanceExplanation | ImageExplanation | QAF:
    """Open an explanation or a debate that ``save`` wrote. No model is needed, and no code is run.

    Raises
    ------
    FileError
        If the file is missing, damaged, or from a newer version.
    """
    try:
        content = path.read() if hasattr(path, "read") else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    name = "The file" if hasattr(path, "read") else str(path)
    if (
        isinstance(document := parsed(content, name), dict)
        and document.get("format") == debates.FORMAT
    ):
        return debates.debate_from(QAF, document, name)
    record, say = from_document(document, name)
    kinds: dict[type, Any] = {ImageRecord: ImageExplanation, RelevanceRecord: RelevanceExplanation}
    return kinds.get(type(record), Explanation)(record, _say=say)


def _explainer(model: Any, **read: Any) -> Explainer:
    if not isinstance(model, Explainer):
        return Explainer(model, **read)
    inspect.signature(Explainer).bind(model, **read)
    if given := [name for name, value in read.items() if value is not _READING[name].default]:
        raise OptionError(
            f"An Explainer has already read its model, so {listing(given)} cannot change. Pass "
            "that to Explainer itself."
        )
    return model
