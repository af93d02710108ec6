"""Send what many tasks share to each worker once, and with a task only what is its own."""

import io
import pickle
import secrets
from collections.abc import Callable, Mapping
from typing import Any

import cloudpickle
import numpy as np

_unpacked: dict[str, "_Known"] = {}
"""What this process was last sent."""


class _Known:
    """The objects that both sides have, by their number in one pickle."""

    def __init__(self, objects: Mapping[int, Any]) -> None:
        self._objects = objects
        self._numbers = {id(each): number for number, each in objects.items()}

    def dumps(self, value: Any) -> bytes:
        numbers, file = self._numbers, io.BytesIO()

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, each: Any) -> int | None:
                return numbers.get(id(each))

        Pickler(file).dump(value)
        return file.getvalue()

    def loads(self, content: bytes) -> Any:
        objects = self._objects

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, number: int) -> Any:
                return objects[number]

        return Unpickler(io.BytesIO(content)).load()


class Shipment:
    """Everything that an ``example`` refers to. Results that refer to it come back as ours."""

    def __init__(self, example: Any, reduced: Callable[[Any], Any]) -> None:
        """``reduced`` gives what ``__reduce__`` would, or None, for objects that refuse that."""

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, each: Any) -> Any:
                return reduced(each) or super().reducer_override(each)

        pickler = Pickler(file := io.BytesIO())
        pickler.dump(example)
        # Some models are pickled without a complaint, and fail only when they are read.
        pickle.loads(file.getvalue())
        self._known = _Known(dict(pickler.memo.copy().values()))
        # joblib maps a large array into each process, and scatters it over a cluster, only once.
        self._content, self._key = np.frombuffer(file.getvalue(), np.uint8), secrets.token_hex(8)

    def task(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return a task for joblib."""
        return _run, (self._key, self._content, self._known.dumps((function, arguments))), {}

    def result(self, content: bytes) -> Any:
        """Return what such a task's function returned."""
        return self._known.loads(content)


def _run(key: str, shared: np.ndarray, own: bytes) -> bytes:
    if (known := _unpacked.get(key)) is None:
        unpickler = pickle.Unpickler(io.BytesIO(shared.tobytes()))
        unpickler.load()
        _unpacked.clear()
        known = _unpacked[key] = _Known(unpickler.memo.copy())
    function, arguments = known.loads(own)
    return known.dumps(function(*arguments))
