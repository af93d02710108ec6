"""Networks from published packages that are no plain MLP, trained briefly on a table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from pytorch_tabnet.tab_network import TabNet
from rtdl_revisiting_models import FTTransformer, ResNet
from torchfm.model.wd import WideAndDeepModel

NAMES = ("ResNet", "FT-Transformer", "wide and deep", "TabNet")
_BINS = 8


class Preprocessor:
    """Turns rows into what each architecture takes, with what it learned from one table."""

    def __init__(self, table: pd.DataFrame) -> None:
        numbers = table.select_dtypes("number")
        self.mean, self.spread = numbers.mean(), numbers.std().replace(0, 1)
        self.levels = {name: pd.Index(table[name].unique()) for name in table.drop(columns=numbers)}
        self.sizes = [len(levels) for levels in self.levels.values()]
        self.edges = np.quantile(self.numbers(table), np.arange(1, _BINS) / _BINS, axis=0)

    def numbers(self, rows: pd.DataFrame) -> torch.Tensor:
        """Return the numbers, standardised, with gaps at the mean."""
        scaled = (rows[self.mean.index].to_numpy(float) - self.mean.values) / self.spread.values
        return torch.tensor(np.nan_to_num(scaled), dtype=torch.float32)

    def codes(self, rows: pd.DataFrame) -> torch.Tensor:
        """Return each category's position among its levels."""
        columns = [levels.get_indexer(rows[name]) for name, levels in self.levels.items()]
        return torch.tensor(np.array(columns, dtype=np.int64).reshape(-1, len(rows)).T)

    def one_hot(self, rows: pd.DataFrame) -> torch.Tensor:
        """Return the numbers, and a column for each level."""
        hot = map(torch.nn.functional.one_hot, self.codes(rows).T, self.sizes)
        return torch.hstack([self.numbers(rows), *hot])

    def both(self, rows: pd.DataFrame) -> tuple[torch.Tensor, torch.Tensor | None]:
        """Return the numbers and the codes apart."""
        return self.numbers(rows), self.codes(rows) if self.sizes else None

    def joined(self, rows: pd.DataFrame) -> torch.Tensor:
        """Return the codes as floats, followed by the numbers."""
        return torch.hstack([self.codes(rows), self.numbers(rows)])

    def fields(self, rows: pd.DataFrame) -> torch.Tensor:
        """Return the codes, and each number's bin."""
        bins = (self.numbers(rows)[:, None] > torch.tensor(self.edges)).sum(1)
        return torch.hstack([self.codes(rows), bins])


@dataclass(frozen=True)
class Trained:
    """A network for two classes, and the function that makes its input."""

    model: Any
    preprocess: Callable[[pd.DataFrame], Any]

    def logits(self, rows: pd.DataFrame) -> torch.Tensor:
        """Run the network as its authors do."""
        inputs = self.preprocess(rows)
        scores = self.model(*inputs) if isinstance(inputs, tuple) else self.model(inputs)
        scores = scores[0] if isinstance(scores, tuple) else scores
        return scores.logit(1e-7) if scores.ndim == 1 else scores[:, 1] - scores[:, 0]

    @torch.no_grad()
    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        """Return the probability of each class."""
        parts = (self.logits(rows[start : start + 2000]) for start in range(0, len(rows), 2000))
        second = torch.cat(list(parts)).sigmoid().double().numpy()
        return np.column_stack([1 - second, second])


def train(name: str, X: pd.DataFrame, y: np.ndarray, width: int, steps: int) -> Trained:
    """Train one of the `NAMES` on outcomes of 0 and 1."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        trained, outcomes = _untrained(name, X, width), torch.tensor(y, dtype=torch.float32)
        optimiser = torch.optim.AdamW(trained.model.parameters(), 3e-3)
        for rows in torch.randint(len(X), (steps, 128)):
            optimiser.zero_grad()
            logits = trained.logits(X.iloc[rows.numpy()])
            torch.nn.functional.binary_cross_entropy_with_logits(logits, outcomes[rows]).backward()
            optimiser.step()
    trained.model.eval()
    return trained


def _untrained(name: str, X: pd.DataFrame, width: int) -> Trained:
    steps = Preprocessor(X)
    numbers, sizes = len(steps.mean), steps.sizes
    if name == "ResNet":
        shape = {"n_blocks": 2, "d_block": width, "d_hidden": None, "d_hidden_multiplier": 2.0}
        model = ResNet(d_in=numbers + sum(sizes), d_out=2, dropout1=0.1, dropout2=0.0, **shape)
        return Trained(model, steps.one_hot)
    if name == "FT-Transformer":
        options = FTTransformer.get_default_kwargs(2) | {"d_block": width // 2}
        model = FTTransformer(n_cont_features=numbers, cat_cardinalities=sizes, d_out=2, **options)
        return Trained(model, steps.both)
    if name == "TabNet":
        codes = {"cat_idxs": list(range(len(sizes))), "cat_dims": sizes}
        embedding = {"cat_emb_dim": [2] * len(sizes), "group_attention_matrix": torch.eye(len(X.T))}
        return Trained(TabNet(len(X.T), 2, **codes, **embedding), steps.joined)
    model = WideAndDeepModel([*sizes, *[_BINS] * numbers], 8, (width, width // 2), 0.1)
    return Trained(model, steps.fields)
