"""Guess a function's cost by the torch layers that it runs, since a clock is not repeatable."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any


@contextmanager
def counting_products() -> Iterator[list[int]]:
    """Collect the multiplications of each dense or convolutional torch layer that runs."""
    torch, counts = sys.modules.get("torch"), list[int]()

    def count(layer: Any, given: Any, output: Any) -> None:
        if type(layer).__name__.startswith(("Linear", "Conv")) and hasattr(output, "numel"):
            weights: Any = getattr(layer, "weight", None)
            if hasattr(weights, "shape") and weights.ndim > 1:
                counts.append(output.numel() * weights[0].numel())

    with torch.nn.modules.module.register_module_forward_hook(count) if torch else nullcontext():
        yield counts
