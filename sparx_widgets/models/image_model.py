"""Run an image model once, and read what its outputs mean."""

from dataclasses import dataclass
from typing import Any

from sparx_widgets.arrays import Array, frozen
from sparx_widgets.errors import OptionError, require
from sparx_widgets.libraries import library
from sparx_widgets.models.hugging_face import task_of
from sparx_widgets.models.meaning import Clues, Declared, read_outputs
from sparx_widgets.models.outputs import Outputs, distinct, name_outputs, short_names
from sparx_widgets.models.returned import Returned
from sparx_widgets.neurons.readers.vision import SplitClassifier, split_classifier


@dataclass(frozen=True, eq=False)
class ImageModel:
    """An image model after its pass over one image."""

    classifier: SplitClassifier
    outputs: Outputs
    exclusive: bool
    """Whether a softmax turns the logits into probabilities."""
    regression: bool
    assumed: bool
    """Whether the screen must say how the outputs are read."""

    @property
    def logits(self) -> Array:
        """The outputs before any last softmax or sigmoid."""
        return _logits(self.classifier)

    @property
    def default_target(self) -> int:
        """The highest output, or the first of those that are known to be quantities."""
        return 0 if self.regression and not self.assumed else int(self.logits.argmax())


def read_image_model(
    model: Any, batch: Any, layer: Any, task: str | None, class_names: Any
) -> ImageModel:
    """Cut a torch model after ``layer``, and read its outputs for a batch of one image."""
    classifier, names = split_classifier(model, batch, layer), _class_names(model)
    logits, ending = _logits(classifier), classifier.ending
    if task == "regression" and ending != "linear":
        raise OptionError(f"The model ends in a {ending}, so it cannot do task='regression'.")
    declared = Declared(ending, _stated_task(model, names) if ending == "linear" else None)
    seen = Returned(logits[None], logits.shape)
    reading = read_outputs(seen, declared, Clues(task, class_names=class_names))
    regression = reading.head.kind == "regression"
    if len(logits) == 1 and not regression:
        classifier = classifier.with_both_sides()
    if isinstance(class_names, list | tuple):
        # ImageNet has two classes called "crane".
        class_names = distinct([str(name) for name in class_names])
    count = len(classifier.logits)
    own = short_names(names) if len(names) == count else None
    outputs = name_outputs(count, "regression" if regression else "softmax", None, class_names, own)
    exclusive = reading.head.kind == "softmax"
    return ImageModel(classifier, outputs, exclusive, regression, bool(reading.notes))


def _logits(classifier: SplitClassifier) -> Array:
    return frozen(classifier.logits.detach().cpu().double().numpy())


def _stated_task(model: Any, names: list[str]) -> str | None:
    """Return what a model says that it does. One with names for several classes has a task."""
    config = getattr(model, "config", None)
    return task_of(config) if len(names) > 1 or getattr(config, "problem_type", None) else None


def _class_names(model: Any) -> list[str]:
    """Return the names that a model from Hugging Face or timm brings."""
    if labels := getattr(getattr(model, "config", None), "id2label", None):
        return [labels[i] for i in range(len(labels))]
    if names := getattr(model, "pretrained_cfg", {}).get("label_names"):
        return list(map(str, names))
    if "timm" in library(model):
        data = require("timm.data", "Naming the classes")
        if subset := data.infer_imagenet_subset(model):
            return list(data.ImageNetInfo(subset).label_descriptions(detailed=False))
    return []
