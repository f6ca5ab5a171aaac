"""Which of some statements are to blame, when they cannot all hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

_Item = TypeVar("_Item")


def needed_to_fail(
    kept: list[_Item], suspects: list[_Item], fails: Callable[[list[_Item]], bool]
) -> list[_Item]:
    """The suspects that `kept` needs in order to fail, found by halving (Junker's QuickXplain)."""
    if not suspects or fails(kept):
        return []
    if len(suspects) == 1:
        return suspects
    first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    second = needed_to_fail(kept + first, second, fails)
    return needed_to_fail(kept + second, first, fails) + second
