"""Saving and loading zfree's objects, with no pickle.

An object's state becomes JSON, in which every value that JSON lacks is an object with a "type".
Arrays are stored beside it, and named in it.
"""

import json
import math
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any, Self

import numpy as np

from zfree.io.atomic import PathLike
from zfree.io.tensor_file import read_tensors, write_tensors

_STATE = "/state"
_PLAIN = {str, int, bool, type(None)}
_OWN_MODULE = re.compile(r"zfree(\.[a-z]\w*)+")  # Not _native: the processor may lack a level.

_StandIns = dict[str, Callable[[dict[str, Any]], Any]]


class Storable:
    """An object that can be part of a model file."""

    __slots__ = ()

    def _state(self) -> dict[str, Any]:
        """What to store: None, bool, int, float, str, range, NumPy arrays and scalars, other
        Storables, and lists, tuples and dicts of these."""
        raise NotImplementedError

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild the object, or raise ValueError if the parts of ``state`` disagree."""
        raise NotImplementedError


class Saveable(Storable):
    """An object that can be a model file."""

    __slots__ = ()

    def save(self, path: PathLike) -> None:
        """Write one file, which ``zfree.load`` opens. If this fails, an older file stays whole."""
        encoder = _Encoder()
        text = json.dumps(encoder.encode(self, ""), ensure_ascii=False, separators=(",", ":"))
        state = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
        write_tensors(path, {_STATE: state, **encoder.tensors})


def load(path: PathLike, mmap: bool = False) -> Any:
    """Open a file that ``save`` wrote. No code in the file is run.

    With ``mmap=True`` its arrays are read-only views of the file, and processes share their pages.
    A file that is cut short, damaged or of a newer format raises ValueError.
    """
    return load_with(path, mmap, {})


def load_with(path: PathLike, mmap: bool, stand_ins: _StandIns) -> Any:
    """A class that ``stand_ins`` names is not imported: the function there gets its state."""
    tensors = read_tensors(path, mmap)
    try:
        text = str(tensors[_STATE].data, "utf-8", "surrogatepass")
        loaded = json.loads(text, object_hook=lambda node: _decode(node, tensors, stand_ins))
    except ValueError as error:
        raise ValueError(f"{path} cannot be loaded: {error}") from error
    except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: its parts disagree ({error!r}).") from error
    if not (isinstance(loaded, Storable) or stand_ins):
        raise ValueError(f"{path} is damaged: it holds no model.")
    return loaded


class _Encoder:
    def __init__(self) -> None:
        self.tensors: dict[str, np.ndarray] = {}
        self._names: dict[int, str] = {}  # An array that is met twice is stored once.

    def encode(self, value: Any, place: str) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, Storable):
            return self._object(value, place)
        if isinstance(value, np.ndarray):
            return self._array(value, place)
        if isinstance(value, np.number | np.bool_):
            item = self.encode(value.item(), place)
            return {"type": "scalar", "dtype": value.dtype.name, "value": item}
        if isinstance(value, str | int):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"type": "float", "value": repr(value)}
        if isinstance(value, range):
            return {"type": "range", "value": [value.start, value.stop, value.step]}
        if isinstance(value, tuple):
            return {"type": "tuple", "value": self.encode(list(value), place)}
        if isinstance(value, list):
            if set(map(type, value)) <= _PLAIN:
                return value
            return [self.encode(item, f"{place}.{index}") for index, item in enumerate(value)]
        if isinstance(value, dict):
            pairs = [
                [self.encode(key, place), self.encode(item, f"{place}.{key}")]
                for key, item in value.items()
            ]
            return {"type": "dict", "value": pairs}
        raise ValueError(
            f"{place[1:]} cannot be saved: a model file holds no {type(value).__name__}."
        )

    def _object(self, value: Storable, place: str) -> dict[str, Any]:
        module, name = type(value).__module__, type(value).__qualname__
        if not _OWN_MODULE.fullmatch(module):
            raise ValueError(
                f"{name} cannot be saved: a model file holds no code, and so only zfree's own "
                "classes. Use pickle for a class of yours."
            )
        state = self.encode(value._state(), place)
        return {"type": "object", "module": module, "class": name, "value": state}

    def _array(self, array: np.ndarray, place: str) -> dict[str, Any]:
        if array.dtype.names:
            fields = {name: array[name] for name in array.dtype.names}
            return {"type": "records", "value": self.encode(fields, place)}
        if array.dtype.kind in "OUT":
            items = self.encode(array.ravel().tolist(), place)
            kind = "strings" if array.dtype.kind == "U" else "objects"
            return {"type": kind, "shape": array.shape, "value": items}
        if id(array) not in self._names:
            name = re.sub(r"[^\w.]", "_", place[1:], flags=re.ASCII)
            while name in self.tensors or name == "__metadata__":
                name += "_"
            self._names[id(array)] = name
            self.tensors[name] = array
        return {"type": "array", "value": self._names[id(array)]}


def _decode(node: dict[str, Any], tensors: dict[str, np.ndarray], stand_ins: _StandIns) -> Any:
    """The value for one JSON object, whose own parts are already decoded."""
    value = node["value"]
    match node["type"]:
        case "array":
            return tensors[value]
        case "dict":
            return dict(value)
        case "tuple":
            return tuple(value)
        case "range":
            return range(*value)
        case "float":
            return float(value)
        case "scalar" if re.fullmatch(r"bool|(u?int|float)\d+", node["dtype"]):
            return np.dtype(node["dtype"]).type(value)
        case "strings" | "objects" as kind:
            array = np.fromiter(value, object, len(value)).reshape(node["shape"])
            return array.astype(str) if kind == "strings" else array
        case "records":
            return _records(value)
        case "object" if node["class"] in stand_ins:
            return stand_ins[node["class"]](value)
        case "object":
            return _own_class(node["module"], node["class"])._from_state(value)
    raise ValueError(f"it holds a value of the unknown type {node['type']!r}.")


def _own_class(module: str, name: str) -> type[Storable]:
    try:
        found = _OWN_MODULE.fullmatch(module) and vars(import_module(module)).get(name)
    except ImportError:
        found = None
    if (
        not (isinstance(found, type) and issubclass(found, Storable))
        or found.__module__ == __name__
    ):
        raise ValueError(f"it holds a {module}.{name}, which this zfree does not know.")
    return found


def _records(fields: dict[str, np.ndarray]) -> np.ndarray:
    (shape,) = {field.shape for field in fields.values()}
    records = np.empty(shape, [(name, field.dtype) for name, field in fields.items()])
    for name, field in fields.items():
        records[name] = field
    return records
