"""Codecs: a part of the JSON format is declared once, and then both writes and reads with validation."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from bayesmagic.common.arrays import Floats
from bayesmagic.common.wording import listing

T = TypeVar("T")
U = TypeVar("U")
Json: TypeAlias = Any  # whatever `json.loads` gives, before it has been checked
Fields: TypeAlias = dict[str, Any]  # the values of one JSON object, each of the type that its codec gives
Keys: TypeAlias = Mapping[str, "Codec[Any]"]

_FRACTION = re.compile(r"[0-9]{1,4000}(?:/[1-9][0-9]{0,4000})?")


class InvalidJson(Exception):
    """What is wrong, and where in the JSON, as in `variables[2].states`."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path.lstrip('.') or 'the file'} {cause}")
        self.path = path


@dataclass(frozen=True)
class Codec(Generic[T]):
    dump: Callable[[T], Json]
    load: Callable[[Json, str], T]  # from the JSON value and its path


def require(holds: object, path: str, cause: str) -> None:
    if not holds:
        raise InvalidJson(path, cause)


def _scalar(convert: Callable[[Any], T], wanted: str, test: Callable[[Json], object]) -> Codec[T]:
    def load(value: Json, path: str) -> T:
        require(test(value), path, f"must be {wanted}")
        return convert(value)

    return Codec(convert, load)


def _is_finite(value: Json) -> bool:
    return math.isfinite(value) if type(value) is float else type(value) is int and abs(value) < 1e308


def _load_fraction(value: Json, path: str) -> Fraction:
    if isinstance(value, str) and _FRACTION.fullmatch(value) and (number := Fraction(value)) < 1e300:
        return number
    raise InvalidJson(path, 'must be a fraction in quotes, such as "1/3"')


def _dump_numbers(array: Floats) -> Json:
    whole = np.all((array == np.round(array)) & (np.abs(array) < 2**53))
    return (np.asarray(array, np.int64) if whole else np.asarray(array)).ravel().tolist()


def _load_numbers(value: Json, path: str) -> Floats:
    if isinstance(value, list) and set(map(type, value)) <= {int, float}:
        with suppress(OverflowError):
            array = np.array(value, dtype=float)
            if np.isfinite(array).all():
                return array
    raise InvalidJson(path, "must be a list of finite numbers")


def _load_non_negative(value: Json, path: str) -> Floats:
    array = _load_numbers(value, path)
    with np.errstate(over="ignore"):
        require((array >= 0).all() and np.isfinite(array.sum()), path, "holds a negative or too large number")
    return array


TEXT = _scalar(str, "a string", lambda value: isinstance(value, str))
FLAG = _scalar(bool, "true or false", lambda value: isinstance(value, bool))
WHOLE = _scalar(int, "a whole number, 0 or more", lambda value: type(value) is int and value >= 0)
NUMBER = _scalar(float, "a finite number", _is_finite)
FRACTION: Codec[Fraction] = Codec(str, _load_fraction)
NUMBERS = Codec(_dump_numbers, _load_numbers)  # an array, flattened with its last axis fastest
NON_NEGATIVE = Codec(_dump_numbers, _load_non_negative)  # the same, with nothing negative
RAW: Codec[Json] = Codec(lambda value: value, lambda value, _: value)  # checked later, with more context


def one_of(*words: str) -> Codec[str]:
    return _scalar(str, listing([f'"{word}"' for word in words], last=" or "), lambda value: value in words)


def spelled(meanings: Mapping[str, T]) -> Codec[T]:
    """One of a few values, each under the word that the file has for it."""
    word = one_of(*meanings)
    words = {meaning: its_word for its_word, meaning in meanings.items()}
    return Codec(words.__getitem__, lambda value, path: meanings[word.load(value, path)])


def list_of(codec: Codec[T]) -> Codec[tuple[T, ...]]:
    def load(value: Json, path: str) -> tuple[T, ...]:
        require(isinstance(value, list), path, "must be a list")
        return tuple(codec.load(item, f"{path}[{i}]") for i, item in enumerate(value))

    return Codec(lambda items: [codec.dump(item) for item in items], load)


TEXTS = list_of(TEXT)
FRACTIONS = list_of(FRACTION)


def pair(first: Codec[T], second: Codec[U]) -> Codec[tuple[T, U]]:
    def load(value: Json, path: str) -> tuple[T, U]:
        require(isinstance(value, list) and len(value) == 2, path, "must be a list of two")
        return first.load(value[0], f"{path}[0]"), second.load(value[1], f"{path}[1]")

    return Codec(lambda both: [first.dump(both[0]), second.dump(both[1])], load)


def by_name(codec: Codec[T]) -> Codec[dict[str, T]]:
    def load(value: Json, path: str) -> dict[str, T]:
        require(isinstance(value, dict), path, "must be an object")
        return {name: codec.load(item, f"{path}.{name}") for name, item in value.items()}

    return Codec(lambda items: {name: codec.dump(item) for name, item in items.items()}, load)


def fields(required: Keys, optional: Keys) -> Codec[Fields]:
    """An object with just these keys. An optional one is left out of the file when it is None."""
    codecs = {**required, **optional}

    def dump(values: Fields) -> Json:
        kept = [key for key in codecs if key in required or values.get(key) is not None]
        return {key: codecs[key].dump(values[key]) for key in kept}

    def load(value: Json, path: str) -> Fields:
        require(isinstance(value, dict), path, "must be an object")
        for key in value:
            require(key in codecs, f"{path}.{key}", "is not part of this format")
        for key in required:
            require(key in value, f"{path}.{key}", "is missing")
        return {key: codecs[key].load(item, f"{path}.{key}") for key, item in value.items()}

    return Codec(dump, load)


class Key(NamedTuple):
    """Where one attribute of a `record` stands in the file. If absent, the attribute's default holds."""

    name: str
    codec: Codec[Any]
    required: bool = False
    omit_empty: bool = False  # leave it out of the file when it is empty or false


def record(make: Callable[..., T], /, **attributes: Key) -> Codec[T]:
    """A dataclass, as `attribute=Key("its key", codec)`. Renaming an attribute leaves the format as it is."""
    inner = fields(
        {key.name: key.codec for key in attributes.values() if key.required},
        {key.name: key.codec for key in attributes.values() if not key.required},
    )

    def dump(instance: T) -> Json:
        values = ((key, getattr(instance, attribute)) for attribute, key in attributes.items())
        return inner.dump({key.name: value for key, value in values if not key.omit_empty or value})

    def load(value: Json, path: str) -> T:
        values = inner.load(value, path)
        return make(**{name: values[key.name] for name, key in attributes.items() if key.name in values})

    return Codec(dump, load)
