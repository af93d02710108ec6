"""A network with each kind of layer in ``torch.nn`` is explained with its own numbers."""

import inspect

import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from sparx_widgets import explain

X = torch.randn(40, 4, generator=torch.Generator().manual_seed(0))
SHAPES = {"1d": (4, 4), "2d": (4, 4, 4), "3d": (4, 4, 4, 4)}
ARGUMENTS = (
    {"in_channels": 4, "out_channels": 3, "kernel_size": 2, "num_features": 4, "padding": 1}
    | {"output_size": 2, "norm_type": 2, "value": 0.5, "threshold": 0.1, "groups": 2, "size": 2}
    | {"num_groups": 2, "num_channels": 4, "normalized_shape": 4, "in_features": 4}
    | {"out_features": 3, "input_size": 4, "hidden_size": 3, "embed_dim": 4, "num_heads": 2}
    | {"upscale_factor": 2, "downscale_factor": 2, "in1_features": 4, "in2_features": 4}
    | {"num_embeddings": 3, "embedding_dim": 4, "d_model": 4, "nhead": 2}
)
SMALL = {"batch_first": True, "dim_feedforward": 8, "d_model": 4, "nhead": 2}
MADE = {
    "Fold": lambda: nn.Fold(3, 2),
    "Unflatten": lambda: nn.Unflatten(1, (2, 2)),
    "Upsample": lambda: nn.Upsample(scale_factor=2),
    "UpsamplingBilinear2d": lambda: nn.UpsamplingBilinear2d(scale_factor=2),
    "UpsamplingNearest2d": lambda: nn.UpsamplingNearest2d(scale_factor=2),
    "LPPool1d": lambda: nn.LPPool1d(2, 2),
    "Softmax": lambda: nn.Softmax(1),
    "Softmin": lambda: nn.Softmin(1),
    "LogSoftmax": lambda: nn.LogSoftmax(1),
    "Transformer": lambda: nn.Transformer(num_encoder_layers=1, num_decoder_layers=1, **SMALL),
    "TransformerEncoder": lambda: nn.TransformerEncoder(nn.TransformerEncoderLayer(**SMALL), 2),
    "TransformerDecoder": lambda: nn.TransformerDecoder(nn.TransformerDecoderLayer(**SMALL), 1),
}
NO_LAYERS = {
    *("Module", "Container", "Sequential", "ModuleList", "ModuleDict", "DataParallel"),
    *("ParameterList", "ParameterDict", "RNNBase", "RNNCellBase"),
    # These draw their windows at random, and are refused like any random model.
    *("FractionalMaxPool2d", "FractionalMaxPool3d"),
}
LAYERS = sorted(
    name
    for name, kind in vars(nn).items()
    if inspect.isclass(kind) and issubclass(kind, nn.Module)
    if name not in NO_LAYERS and "Loss" not in name
)


def made(name):
    if name in MADE:
        return MADE[name]()
    parameters = inspect.signature(
        nn.RNNBase if name in ("RNN", "LSTM", "GRU") else getattr(nn, name)
    ).parameters
    needed = {
        n: ARGUMENTS[n] for n, p in parameters.items() if n in ARGUMENTS and p.default is p.empty
    }
    return getattr(nn, name)(**needed | {n: v for n, v in SMALL.items() if n in parameters})


class Around(nn.Module):
    def __init__(self, name):
        super().__init__()
        flat = "Cell" in name or name in ("Bilinear", "CosineSimilarity", "PairwiseDistance")
        pictures = "Pixel" in name or name in ("Unfold", "ChannelShuffle")
        self.shape = (4,) if flat else SHAPES.get("2d" if pictures else name[-2:], (4, 4))
        self.name, self.first = name, nn.Linear(4, 4 ** len(self.shape))
        self.layer, self.last = made(name), nn.LazyLinear(2)

    def forward(self, x):
        name, values = self.name, self.first(x).reshape(-1, *self.shape)
        if "Embedding" in name:
            found = self.layer((x > 0).long())
        elif "Unpool" in name:
            pool = getattr(nn.functional, f"max_pool{name[-2:]}")
            found = self.layer(*pool(values, 2, return_indices=True))
        elif name == "TransformerEncoder":
            padding = torch.arange(4) >= 2 + 2 * (x[:, :1] > 0)
            found = self.layer(values, src_key_padding_mask=padding)
        elif name == "MultiheadAttention":
            found = self.layer(values, values, values)
        elif "Decoder" in name or name in (
            "Transformer",
            "Bilinear",
            "CosineSimilarity",
            "PairwiseDistance",
        ):
            found = self.layer(values, values.flip(1))
        else:
            found = self.layer(values)
        found = found[0] if isinstance(found, tuple) else found
        return self.last(found.reshape(len(x), -1)).softmax(1)


def check(model, rows=X, **options):
    with torch.no_grad():
        own = model.eval()(rows)[:, 1]
    explanation = explain(model, rows[0], rows, target=1, **options)
    assert_allclose(explanation.model_output[1], own[0], atol=1e-5)
    assert_allclose(explanation.typical, own.mean(), atol=1e-5)
    assert_allclose(explanation.flows().sum(axis=1).sum(), own[0] - own.mean(), atol=1e-5)
    return explanation


@pytest.mark.filterwarnings("ignore::UserWarning:torch")
@pytest.mark.parametrize("name", LAYERS)
def test_each_layer(name):
    torch.manual_seed(0)
    check(Around(name))


@pytest.mark.parametrize("name", ["Linear", "LSTM", "LayerNorm"])
def test_inside_inference_mode(name):
    model = Around(name)
    model(X)
    with torch.inference_mode():
        check(model, clusters=2, samples=100).text()


def test_an_embedding_before_a_convolution_has_its_own_units():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.words, self.filters = nn.Embedding(5, 10), nn.Conv1d(10, 7, 3)
            self.last = nn.Linear(7, 2)

        def forward(self, x):
            filtered = self.filters(self.words(x.long()).transpose(1, 2))
            return self.last(filtered.relu().amax(2)).softmax(1)

    rows = torch.randint(5, (60, 6))
    assert check(Net(), rows, layer="words").original.widths == (10,)
    assert check(Net(), rows, layer="filters").original.widths == (7,)
