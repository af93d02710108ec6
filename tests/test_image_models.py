"""Image models that are no plain classifier, and photos that are no plain JPEG."""

import io
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from PIL import Image
from torch import nn

from sparx_widgets import DataError, ImageWidget, LimitError, OptionError, explain_image
from tests.cnns import PHOTO, cnn, preprocess


class Mixer(nn.Module):
    """Has its channels last before the head, as ConvNeXt and Swin do."""

    def __init__(self):
        super().__init__()
        self.conv, self.mix, self.out = nn.Conv2d(3, 6, 3), nn.Linear(6, 6), nn.Linear(6, 2)

    def activation(self, x):
        return self.mix(self.conv(x).permute(0, 2, 3, 1)).relu()

    def forward(self, x):
        return self.out(self.activation(x).mean((1, 2)))


def test_channels_are_found_even_where_all_axes_are_equally_long():
    torch.manual_seed(0)
    model, image = Mixer(), torch.rand(3, 8, 8)
    group = explain_image(model, image, rule="epsilon").groups[0]
    true = model.activation(image[None])[0, :, :, group.number].detach()
    assert_allclose(group.mask, true / true.max(), atol=1e-5)


def test_a_keras_cnn_gets_masks_and_a_photo_of_the_right_shape():
    keras.utils.set_random_seed(0)
    layers = keras.layers
    head = layers.GlobalAveragePooling2D(), layers.Dense(3, "softmax")
    model = keras.Sequential(
        [keras.Input([12, 16, 3]), layers.Conv2D(5, 3, activation="relu"), *head]
    )
    result = explain_image(model, torch.rand(12, 16, 3)).visualise(1, float)
    assert result.groups[0].mask.shape == (10, 14) and len(result.groups) == 5
    assert result.plot().axes[0].images[0].get_array().shape == (12, 16, 3)


@pytest.mark.parametrize(
    ("task", "problem"),
    [("multilabel", "multi_label_classification"), ("regression", "regression")],
)
def test_the_task_is_given_or_read_from_the_configuration(task, problem):
    model, image = cnn("pooled").eval(), preprocess(PHOTO)
    logit = model(image[None])[0, 1].item()
    given = explain_image(model, image, task=task, target=1)
    model.config = SimpleNamespace(problem_type=problem)
    assert explain_image(model, image, target=1).text() == given.text()
    written = f"{abs(logit):.2f}" if task == "regression" else f"{1 / (1 + np.exp(-logit)):.0%}"
    assert given.presenter.narrative.graph.headline.endswith(written)
    assert ("probability" in given.text()) == (task != "regression")
    with pytest.raises(OptionError, match=r"ends in a (log_)?softmax"):
        explain_image(cnn("softmax"), image, task=task)


@pytest.mark.parametrize("count", [1, 3])
def test_raw_outputs_are_shown_as_they_are_until_something_says_that_they_are_classes(count):
    torch.manual_seed(0)
    pooled = nn.Conv2d(3, 4, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    model, image = nn.Sequential(*pooled, nn.Linear(4, count)), torch.rand(3, 8, 8)
    model[-1].bias.data[-1] = 30
    own = model(image[None])[0, -1].item()
    raw = explain_image(model, image)
    assert raw.target == count - 1 and raw.score == pytest.approx(own)
    assert "probability" not in raw.text() and "shown as they are" in raw.text()
    for told in ({"task": "classification"}, {"class_names": list("abc")[: max(count, 2)]}):
        assert "over 99%" in explain_image(model, image, **told).text()


@pytest.mark.parametrize(("kind", "full"), [(np.uint16, 65535), (np.int32, 65535), (np.float32, 1)])
def test_deep_photos_keep_their_greys_also_from_an_open_file(kind, full):
    grey, file = PHOTO[:, :, 0], io.BytesIO()
    Image.fromarray((grey * (full / 255)).round(6).astype(kind)).save(file, "tiff")
    model = cnn("pooled")
    scores = [explain_image(model, each, preprocess=preprocess).score for each in (file, grey)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)
    with pytest.raises(DataError, match="must lie from"):
        explain_image(model, Image.fromarray(grey * np.float32(1e4)), preprocess=preprocess)


@pytest.mark.parametrize("seed", range(4))
def test_a_factor_is_on_the_side_that_its_removal_shows(seed):
    model = cnn("pooled")
    model[-1][-1].bias.data[:] = 5.0 * (-1) ** seed
    widget = ImageWidget(model, PHOTO, preprocess=preprocess, grouping="nmf", target=seed // 2)
    for rule in ("paper", "epsilon"):
        widget.rule = rule
        assert all(g.strength * g.effect >= 0 for g in widget.explanation.groups)
    filters = widget.explanation.with_options(grouping="filters", rule="paper")
    assert any(g.strength * g.effect < 0 for g in filters.groups) == bool(filters.warnings)


def test_a_large_image_is_refused_before_the_model_runs():
    with pytest.raises(LimitError, match="2,240 × 2,240"):
        explain_image(nn.Identity(), torch.zeros(3, 2240, 2240))


def test_a_model_may_bring_its_labels_as_timm_does():
    model = cnn("pooled")
    model.pretrained_cfg = {"label_names": ["cat", "dog", "cow"]}
    assert "“dog”" in explain_image(model, preprocess(PHOTO), target=1).text()
