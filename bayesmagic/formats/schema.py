"""Pieces for declaring a JSON schema once, and using it both to write and to read with validation."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.wording import listing

_FRACTION = re.compile(r"[0-9]{1,4000}(?:/[1-9][0-9]{0,4000})?")


class Invalid(Exception):
    """What is wrong, and where in the JSON, as in `variables[2].states`."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path.lstrip('.') or 'the file'} {cause}")
        self.path = path


class Codec(NamedTuple):
    dump: Callable[[Any], Any]
    load: Callable[[Any, str], Any]  # from the JSON value and its path


def require(holds: object, path: str, cause: str) -> None:
    if not holds:
        raise Invalid(path, cause)


def _plain(kind: Callable[[Any], Any], wanted: str, test: Callable[[Any], object]) -> Codec:
    def load(value: Any, path: str) -> Any:
        require(test(value), path, f"must be {wanted}")
        return kind(value)

    return Codec(kind, load)


def _finite(value: Any) -> bool:
    return math.isfinite(value) if type(value) is float else type(value) is int and abs(value) < 1e308


def _load_fraction(value: Any, path: str) -> Fraction:
    if isinstance(value, str) and _FRACTION.fullmatch(value) and (number := Fraction(value)) < 1e300:
        return number
    raise Invalid(path, 'must be a fraction in quotes, such as "1/3"')


def _dump_numbers(array: Floats) -> Any:
    whole = np.all((array == np.round(array)) & (np.abs(array) < 2**53))
    return (np.asarray(array, np.int64) if whole else np.asarray(array)).ravel().tolist()


def _load_numbers(value: Any, path: str) -> Floats:
    if isinstance(value, list) and set(map(type, value)) <= {int, float}:
        with suppress(OverflowError):
            array = np.array(value, dtype=float)
            if np.isfinite(array).all():
                return array
    raise Invalid(path, "must be a list of finite numbers")


def _load_amounts(value: Any, path: str) -> Floats:
    array = _load_numbers(value, path)
    with np.errstate(over="ignore"):
        require((array >= 0).all() and np.isfinite(array.sum()), path, "holds a negative or too large number")
    return array


TEXT = _plain(str, "a string", lambda value: isinstance(value, str))
FLAG = _plain(bool, "true or false", lambda value: isinstance(value, bool))
WHOLE = _plain(int, "a whole number, 0 or more", lambda value: type(value) is int and value >= 0)
NUMBER = _plain(float, "a finite number", _finite)
FRACTION = Codec(str, _load_fraction)
NUMBERS = Codec(_dump_numbers, _load_numbers)  # an array, flattened with its last axis fastest
AMOUNTS = Codec(_dump_numbers, _load_amounts)  # the same, with nothing negative
RAW = Codec(lambda value: value, lambda value, _: value)


def one_of(*words: str) -> Codec:
    return _plain(str, listing([f'"{word}"' for word in words], last=" or "), lambda value: value in words)


def list_of(codec: Codec) -> Codec:
    def load(value: Any, path: str) -> tuple[Any, ...]:
        require(isinstance(value, list), path, "must be a list")
        return tuple(codec.load(item, f"{path}[{i}]") for i, item in enumerate(value))

    return Codec(lambda items: [codec.dump(item) for item in items], load)


def pair(first: Codec, second: Codec) -> Codec:
    def load(value: Any, path: str) -> tuple[Any, Any]:
        require(isinstance(value, list) and len(value) == 2, path, "must be a list of two")
        return first.load(value[0], f"{path}[0]"), second.load(value[1], f"{path}[1]")

    return Codec(lambda both: [first.dump(both[0]), second.dump(both[1])], load)


def by_name(codec: Codec) -> Codec:
    def load(value: Any, path: str) -> dict[str, Any]:
        require(isinstance(value, dict), path, "must be an object")
        return {name: codec.load(item, f"{path}.{name}") for name, item in value.items()}

    return Codec(lambda items: {name: codec.dump(item) for name, item in items.items()}, load)


def fields(required: Mapping[str, Codec], optional: Mapping[str, Codec]) -> Codec:
    """A dict with just these keys. An optional one is left out of the file when it is None."""
    codecs = {**required, **optional}

    def dump(values: Mapping[str, Any]) -> dict[str, Any]:
        kept = [key for key in codecs if key in required or values.get(key) is not None]
        return {key: codecs[key].dump(values[key]) for key in kept}

    def load(value: Any, path: str) -> dict[str, Any]:
        require(isinstance(value, dict), path, "must be an object")
        for key in value:
            require(key in codecs, f"{path}.{key}", "is not part of this format")
        for key in required:
            require(key in value, f"{path}.{key}", "is missing")
        return {key: codecs[key].load(item, f"{path}.{key}") for key, item in value.items()}

    return Codec(dump, load)


def record(kind: type[Any], **keys: Codec | tuple[str, Codec]) -> Codec:
    """A dataclass. Each key names its attribute, or gives `(attribute, codec)` where the two differ.

    An attribute with a default may be absent, so that a file from before it was added still opens.
    """
    named = {key: (key, given) if isinstance(given, Codec) else given for key, given in keys.items()}
    absent = dataclasses.MISSING
    needed = {f.name for f in dataclasses.fields(kind) if f.default is absent and f.default_factory is absent}
    inner = fields(
        {key: codec for key, (name, codec) in named.items() if name in needed},
        {key: codec for key, (name, codec) in named.items() if name not in needed},
    )
    return Codec(
        lambda value: inner.dump({key: getattr(value, name) for key, (name, _) in named.items()}),
        lambda value, path: kind(**{named[key][0]: item for key, item in inner.load(value, path).items()}),
    )
