"""Send the objects that all tasks share, such as the model, to each worker process only once."""

import io
import pickle
import secrets
from collections.abc import Callable, Mapping
from typing import Any

import cloudpickle
import numpy as np

_unpacked: dict[str, "_Known"] = {}
"""In a worker, the shared objects that it last unpickled, by the key of their pickle."""


class _Known:
    """The objects that both the main process and a worker have, by their number in one pickle.

    Later pickles refer to these objects by that number, and do not copy them.
    """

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


class SharedPickle:
    """Everything that an ``example`` refers to, pickled once for all tasks.

    Where a result refers to one of these objects, it comes back with the original and not a copy.
    """

    def __init__(self, example: Any, reduced: Callable[[Any], Any]) -> None:
        """``reduced`` says how to pickle an object that refuses it, and returns None for others."""

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, each: Any) -> Any:
                return reduced(each) or super().reducer_override(each)

        pickler = Pickler(file := io.BytesIO())
        pickler.dump(example)
        # Some models are pickled without a complaint, and fail only when they are read.
        pickle.loads(file.getvalue())
        self._known = _Known(dict(pickler.memo.copy().values()))
        # The pickle is held as an array, because joblib sends a large array to each worker only
        # once.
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
