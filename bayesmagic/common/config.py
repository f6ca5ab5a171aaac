"""Stated limits, and the settings that a notebook may change."""

from __future__ import annotations

import math
from dataclasses import dataclass

from bayesmagic.common.wording import count_text
from bayesmagic.errors import LimitError

MAX_TEXT_BYTES = 64 << 20
MAX_NESTING = 100
MAX_VARIABLES = 20_000
MAX_STATES = 100_000
MAX_TRIALS = 10**9  # in one `times`
MAX_AXES = 52  # of one table; numpy's einsum has no more labels


@dataclass
class Settings:
    digits: int = 4
    memory_limit: int = 2 << 30  # bytes


settings = Settings()


def size_text(size: float) -> str:
    """A number of bytes, as people say it."""
    if size >= 1 << 60:
        return f"about 10^{math.log10(size):.0f} bytes"
    power = max(int(size).bit_length() - 1, 0) // 10
    return f"{size / (1 << 10 * power):.4g} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB')[power]}"


def check_memory(numbers: float, what: str, way_out: str) -> None:
    """Refuse work that would hold this many 8-byte numbers at once."""
    if numbers * 8 > settings.memory_limit:
        raise LimitError(
            f"{what} needs {size_text(numbers * 8)}, and the memory limit is "
            f"{size_text(settings.memory_limit)}",
            hint=f"{way_out}, or raise the limit with %config BayesMagics.memory_limit",
        )


def check_total_states(count: int) -> None:
    """A few short lines can declare millions of states, each of which takes some 250 bytes."""
    check_memory(32 * count, f"a model with {count:,} states in all", "give its variables fewer")


def check_count(count: int, limit: int, what: str, way_out: str) -> None:
    """Refuse `count` of `what` (a plural, such as "states of Roll") when that is past `limit`."""
    if count > limit:
        raise LimitError(f"{count_text(count)} {what} is past the limit of {limit:,}", hint=way_out)
