"""Image classifiers: the cut, the rules, the groups, and the photos that people bring."""

import copy

import numpy as np
import pytest
import torch
from captum.attr import LayerLRP
from numpy.testing import assert_allclose
from PIL import Image
from torch import nn

from sparx_widgets import ImageWidget, SparxError, explain_image, explain_relevance, load
from sparx_widgets.methods.image.groups import Group, conflicts
from sparx_widgets.methods.image.head import head_relevance
from tests.cnns import HEADS, PHOTO, cnn, preprocess

X = preprocess(Image.fromarray(PHOTO))[None]


@pytest.mark.parametrize("rule", ["paper", "epsilon"])
@pytest.mark.parametrize("grouping", ["filters", "nmf"])
@pytest.mark.parametrize("head", HEADS)
def test_strengths_add_up_and_effects_are_the_real_models(head, grouping, rule):
    model = cnn(head)
    state = copy.deepcopy(model.state_dict())
    result = explain_image(model, X, grouping=grouping, groups=4, target=1, rule=rule)
    assert all(
        part.training and not part._forward_hooks and not part._forward_pre_hooks
        for part in model.modules()
    )
    assert all(torch.equal(state[key], value) for key, value in model.state_dict().items())
    assert all(parameter.grad is None for parameter in model.parameters())
    activations = model.eval()[0](X).detach()
    scores = model[1][:-1] if head == "softmax" else model[1]
    assert result.score == pytest.approx(scores(activations)[0, 1].item(), abs=1e-6)
    assert sum(group.strength for group in result.groups) + result.remainder == pytest.approx(
        result.score
    )
    assert all(group.mask.shape == activations.shape[2:] for group in result.groups)
    for group in result.groups if grouping == "filters" else ():
        without = activations * (torch.arange(8) != group.number)[:, None, None]
        assert group.effect == pytest.approx(result.score - scores(without)[0, 1].item(), abs=1e-5)


@pytest.mark.parametrize("rule", ["paper", "epsilon"])
def test_a_dense_head_follows_the_same_rule_as_an_mlp(rule):
    model = cnn("flat").double().eval()
    vision = explain_image(model, X)._relevance.classifier
    expected = explain_relevance(model[1], vision.activations, rule=rule, target=2).relevance[0]
    assert_allclose(head_relevance(vision, 2, rule).ravel(), expected, atol=1e-9)


@pytest.mark.parametrize("pool", [nn.MaxPool2d(2), nn.AvgPool2d(2)])
def test_pooling_against_captum(pool):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.relu, self.pool = nn.Conv2d(3, 4, 5, 4), nn.ReLU(), pool
            self.out = nn.Linear(4 * 3 * 3, 3)

        def forward(self, x):
            return self.out(self.pool(self.relu(self.conv(x))).flatten(1))

    torch.manual_seed(0)
    model = Net().double()
    ours = head_relevance(explain_image(model, X)._relevance.classifier, 1, "epsilon")
    theirs = LayerLRP(model, model.conv).attribute(X.double().requires_grad_(), target=1)
    assert_allclose(ours, theirs[0].detach(), atol=1e-6)


def test_on_a_linear_head_both_groupings_are_exact_under_the_epsilon_rule():
    table = explain_image(cnn("pooled"), X, rule="epsilon", groups=3).compare_groupings()
    assert table["removal_error"].max() < 1e-4
    assert explain_image(cnn("vgg"), X, groups=3).compare_groupings()["removal_error"].min() > 1e-3


def test_by_default_a_filter_without_weights_gets_no_relevance():
    model = cnn("pooled")
    model[1][2].weight.data[:, 3] = 0
    result = explain_image(model, X, groups=8)
    default, paper = (
        next(group for group in each.groups if group.number == 3)
        for each in (result, result.with_options(rule="paper"))
    )
    assert default.mask.any() and default.strength == 0 and abs(paper.strength) > 1e-3
    assert result.remainder == pytest.approx(model[1][2].bias[result.target].item(), abs=1e-6)


def test_what_the_effects_of_removal_leave_is_not_put_down_to_the_biases():
    text = explain_image(cnn("vgg"), X, grouping="nmf", groups=3).text()
    assert "on the wrong side" in text and "What these effects leave" in text
    assert "biases" not in text


def test_class_and_grouping_change_without_the_backbone():
    model, calls = cnn("vgg"), []
    model[0].register_forward_hook(lambda *_: calls.append(1))
    widget = ImageWidget(model, X, class_names=list("abc"))
    widget.target, widget.grouping, widget.groups = "b", "nmf", 3
    assert len(calls) == 1 and widget.error == ""
    fresh = explain_image(model, X, target=1, grouping="nmf", groups=3, class_names=list("abc"))
    assert widget.explanation.text() == fresh.text()
    first, second = widget.side_by_side().children
    first.target = "c"
    assert (first.grouping, second.grouping, second.explanation.target) == ("filters", "nmf", 2)
    model[1][-1].bias.data += 1
    widget.target = "a"
    assert "weights have changed" in widget.error


def test_an_earlier_layer_by_name_or_module():
    model = cnn("pooled")
    for layer in ("0.1", model[0][1]):
        assert explain_image(model, X, layer=layer).groups[0].mask.shape == (15, 15)
    with pytest.raises(SparxError, match="no layer 'conv9'"):
        explain_image(model, X, layer="conv9")
    with pytest.raises(SparxError, match="no channels × height × width"):
        explain_image(model, X, layer="1")


def test_photos_in_any_form(tmp_path):
    model, upright = cnn("pooled"), Image.fromarray(PHOTO)
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90).save(tmp_path / "turned.png", exif=exif)
    grey = upright.convert("L")
    same = [
        upright,
        PHOTO,
        PHOTO / 255,
        upright.convert("RGBA"),
        tmp_path / "turned.png",
        str(tmp_path / "turned.png"),
    ]
    greys = [grey, np.asarray(grey), np.asarray(grey).astype(np.uint16) * 257]
    for forms, reference in ((same, upright), (greys, grey.convert("RGB"))):
        expected = explain_image(model, preprocess(reference)).score
        assert [explain_image(model, form, preprocess=preprocess).score for form in forms] == [
            expected
        ] * len(forms)
    photo = explain_image(model, upright, preprocess=preprocess)._relevance.photo
    assert_allclose(photo.pixels(), PHOTO / 255, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "image", "options", "message"),
    [
        (lambda: nn.Sequential(cnn("pooled"), nn.LayerNorm(3)), X, {}, r"layer '1' \(LayerNorm\)"),
        (lambda: nn.Sequential(nn.Flatten(), nn.LazyLinear(2)), X, {}, "no values yet"),
        (lambda: nn.Sequential(nn.Flatten(), nn.Linear(3072, 2)), X, {}, "no convolutional"),
        (lambda: cnn("vgg"), X[..., :20], {}, "cannot run on the shape"),
        (lambda: cnn("vgg"), PHOTO, {}, "preprocess="),
        (
            lambda: cnn("vgg"),
            "no such file.png",
            {"preprocess": preprocess},
            "Cannot read the image",
        ),
        (lambda: cnn("vgg"), X.repeat(2, 1, 1, 1), {}, "one image"),
        (lambda: cnn("vgg"), X, {"grouping": "pca"}, "'filters', 'nmf'"),
        (lambda: cnn("vgg"), X, {"groups": 0}, "from 1 to 10"),
    ],
)
def test_refusals_name_the_cause_and_leave_no_hook(model, image, options, message):
    module = model()
    hooks = [len(part._forward_hooks) + len(part._forward_pre_hooks) for part in module.modules()]
    with pytest.raises(SparxError, match=message):
        explain_image(module, image, **options)
    assert hooks == [
        len(part._forward_hooks) + len(part._forward_pre_hooks) for part in module.modules()
    ]


def test_a_hugging_face_classifier_with_residual_blocks():
    from transformers import ResNetConfig, ResNetForImageClassification

    torch.manual_seed(0)
    names = {0: "crane, a bird", 1: "crane", 2: "tabby, tabby cat"}
    config = ResNetConfig(embedding_size=4, hidden_sizes=[8, 8], depths=[1, 1], id2label=names)
    model = ResNetForImageClassification(config).eval()
    result = explain_image(model, {"pixel_values": X}, target="tabby")
    assert result.score == pytest.approx(model(X).logits[0, 2].item(), abs=1e-6)
    with pytest.raises(SparxError, match="branches that join"):
        explain_image(model, X, layer="resnet.embedder")


def test_a_region_that_both_supports_and_attacks():
    left, right = np.eye(2)[:, None]
    groups = tuple(
        Group(n, s, s, mask, left)
        for n, (s, mask) in enumerate([(2, left), (-1, right), (-1, left)])
    )
    assert [(a.number, b.number) for a, b in conflicts(groups)] == [(0, 2)]
    model = cnn("pooled")
    model[0][2].weight.data[1], model[0][2].bias.data[:2] = model[0][2].weight.data[0], 1
    model[1][2].weight.data[0, :2] = torch.tensor([5.0, -5.0])
    assert "One region both supports" in explain_image(model, X, target=0, groups=2).text()


def test_feature_visualisation_excites_its_group_and_reports_progress():
    from sparx_widgets.methods.image.icons import visualise

    model, seen = cnn("pooled").eval(), []
    seen_by, random = explain_image(model, X)._relevance, torch.get_rng_state()

    def excitement(steps):
        drawing = visualise(seen_by.classifier, seen_by.photo, np.eye(8), steps)
        seen.extend(next(drawing) for _ in range(steps))
        with pytest.raises(StopIteration) as end:
            next(drawing)
        icons = torch.tensor(end.value.value).permute(0, 3, 1, 2)
        return model[0](2 * icons.float() - 1).mean((2, 3)).diag().sum()

    assert excitement(40) > 1.5 * excitement(1)
    assert seen[:40] == [(step + 1) / 40 for step in range(40)]
    assert torch.equal(random, torch.get_rng_state())


def test_an_image_explanation_is_saved_whole(tmp_path):
    result = explain_image(cnn("vgg"), X, grouping="nmf").visualise(2, progress=float)
    result.save(tmp_path / "a.json")
    loaded = load(tmp_path / "a.json")
    assert loaded.text() == result.text() and loaded.groups[0].icon == result.groups[0].icon
    assert len(loaded.plot().axes[0].images) == 1 + len(result.groups)
    assert loaded.to_frame()["contribution"].sum() == pytest.approx(result.score)


@pytest.mark.parametrize("ending", [[], [nn.Flatten(0)], [nn.Sigmoid(), nn.Flatten(0)]])
def test_one_logit_speaks_for_the_second_of_two_classes(ending):
    model = cnn("pooled").eval().append(nn.Linear(3, 1))
    model[-1].bias.data -= 2
    logit = model(X).item()
    result = explain_image(model.extend(ending), X, class_names=["cat", "dog"])
    assert repr(result).startswith(f"ImageExplanation(cat: {1 / (1 + np.exp(logit)):.0%}")
    assert (result.score, result.with_options(target="dog").score) == pytest.approx((-logit, logit))


@pytest.mark.parametrize("rule", ["paper", "epsilon"])
def test_the_shift_of_a_batch_norm_turns_no_support_into_an_attack(rule):
    model = cnn("mean")
    model[1][1].running_mean += 5
    assert explain_image(model, X, rule=rule).compare_groupings()["removal_error"].max() < 1e-3


def test_questions_about_a_group_and_inference_mode():
    model = cnn("vgg")
    with torch.inference_mode():
        result = explain_image(model, X)
    name = f"filter {result.groups[0].number}"
    assert result.why(name)["text"].startswith(f"This is {name}, which supports")
