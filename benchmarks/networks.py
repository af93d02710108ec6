"""The networks of the SpArX paper's experiments, in torch: ReLU layers and a softmax."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from torch import nn
from tqdm import tqdm

from benchmarks import problems

_MOST_STEPS, _BATCH = 4000, 128

TASK = "classification"
"""These networks give the logits of classes."""


@dataclass(frozen=True)
class Network:
    """A trained network that gives logits, with its rows as it takes them."""

    model: nn.Sequential
    train: pd.DataFrame
    labels: np.ndarray
    test: pd.DataFrame
    f1: float
    """The macro F1 score on the test rows."""

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        """Return the probabilities, as LIME asks for them."""
        with torch.no_grad():
            return self.model(tensor(rows)).softmax(1).numpy()


def tensor(rows: np.ndarray | pd.DataFrame) -> torch.Tensor:
    """Return rows as the networks take them."""
    return torch.from_numpy(np.array(rows, dtype=np.float32))


def dense(sizes: tuple[int, ...]) -> nn.Sequential:
    """Return an untrained network with these numbers of inputs, neurons and outputs."""
    layers = [part for pair in itertools.pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def trained(name: str, hidden: tuple[int, ...], seed: int, covertype: Path | None) -> Network:
    """Train on 90% of the rows, with numbers standardised and categories one-hot encoded."""
    X, y = problems.load(name, covertype)
    X, y = pd.get_dummies(X).astype(float), np.unique(y, return_inverse=True)[1]
    train, test, labels, truth = train_test_split(X, y, test_size=0.1, random_state=seed)
    numbers = train.nunique() > 2
    centre, scale = train.mean().where(numbers, 0), train.std().where(numbers, 1)
    train, test = (train - centre) / scale, (test - centre) / scale
    model = _fit(tensor(train).numpy(), labels, (X.shape[1], *hidden, int(y.max()) + 1), seed)
    with torch.no_grad():
        f1 = f1_score(truth, model(tensor(test)).argmax(1), average="macro")
    return Network(model, train, labels, test, float(f1))


def on_covertype(
    shapes: Sequence[tuple[int, int]], covertype: Path | None, title: str
) -> Iterator[tuple[int, int, Network]]:
    """Yield each depth and width with its network of Table 4, behind a progress bar."""
    for depth, width in tqdm(shapes, title):
        yield depth, width, trained("covertype", (width,) * depth, 0, covertype)


@problems.TRAINED.cache
def _fit(rows: np.ndarray, labels: np.ndarray, sizes: tuple[int, ...], seed: int) -> nn.Sequential:
    torch.manual_seed(seed)
    model, X, y = dense(sizes), tensor(rows), torch.tensor(labels)
    adam = torch.optim.Adam(model.parameters(), fused=True)
    epochs = (torch.randperm(len(X)).split(_BATCH) for _ in range(12 if len(X) > 2000 else 200))
    for batch in itertools.islice(itertools.chain.from_iterable(epochs), _MOST_STEPS):
        adam.zero_grad()
        nn.functional.cross_entropy(model(X[batch]), y[batch]).backward()
        adam.step()
    return model.eval().requires_grad_(False)


class Residual(torch.nn.Module):
    """A network that is traced: it has a skip connection and a layer norm."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.last = torch.nn.LazyLinear(32), torch.nn.Linear(32, 2)
        parts = torch.nn.LayerNorm(32), torch.nn.Linear(32, 32), torch.nn.GELU()
        self.block = torch.nn.Sequential(*parts, torch.nn.Dropout(0.1), torch.nn.Linear(32, 32))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        """Return two logits for each row."""
        hidden = self.first(rows)
        return self.last(torch.relu(hidden + self.block(hidden)))
