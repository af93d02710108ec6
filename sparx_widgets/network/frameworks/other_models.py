"""Whatever else predicts: a function, or an estimator that is no single network."""

from typing import Any

from sparx_widgets.errors import ModelError
from sparx_widgets.network.copying import Memo
from sparx_widgets.network.frameworks.base import Framework
from sparx_widgets.network.readers.estimators import METHODS, owner_of


class Other(Framework, package=""):
    """Holds a model that no other framework accepts. It is only called."""

    def __init__(self, network: Any, task: str | None, memo: Memo) -> None:
        if not self.accepts(network):
            kind = type(network).__name__
            name = f"{network.__name__} (a class)" if isinstance(network, type) else kind
            raise ModelError(
                f"Cannot explain a {name}, since it predicts nothing. Pass a fitted model, or a "
                "function from rows to predictions."
            )
        super().__init__(network, task, memo)
        estimator = any(hasattr(network, name) for name in METHODS)
        what = f"This {type(network).__name__} is no single network" if estimator else ""
        self.hidden_because = f"{what or 'This model is a function'}, so it has no neurons to show."

    @staticmethod
    def accepts(network: Any) -> bool:
        predicts = callable(network) or any(hasattr(network, name) for name in METHODS)
        return predicts and not isinstance(network, type)

    @property
    def owner(self) -> Any:
        return owner_of(self.network)
