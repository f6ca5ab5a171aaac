"""Pickling for frozen dataclasses that remember derived values."""

from __future__ import annotations

from dataclasses import fields
from typing import Any


class PicklesFields:
    """Pickles and copies a dataclass's fields alone. A `cached_property` is worked out again when needed."""

    __slots__ = ()

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
