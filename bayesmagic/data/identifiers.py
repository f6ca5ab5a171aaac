"""Columns that name their rows, or label them with codes. Both are known by name and by form."""

from __future__ import annotations

import re

from bayesmagic.common.config import MAX_STATES
from bayesmagic.common.names import words_in_name
from bayesmagic.data.profile import Profile
from bayesmagic.model.reasons import Reason

FEW_ROWS = 10  # below this, different values are no sign of an identifier or of free text
_MANY_ROWS = 100  # below this, different numbers may be a design, such as one row for each age

_THING = (
    "account|acct|applicant|application|booking|card|case|claim|client|contract|cust|customer|emp|employee"
    "|example|instance|invoice|item|listing|loan|member|movie|obs|observation|order|participant|passenger"
    "|patient|person|phone|player|policy|product|record|respondent|roll|row|sample|serial|session|shop|store"
    "|student|subject|ticket|transaction|user"
)
_NUMBER = "no|nr|nbr|num|number|#"
# Both match a name's words, in lower case and joined by single spaces.
_LABEL_NAME = re.compile(
    rf"id .*|(?:.* )?(?:id|[gu]?uid|identifier|(?:{_THING}) ?(?:id|key|ref|{_NUMBER})|ssn|isbn|sku"
    r"|(?:tele)?phone|code(?: number)?|zip|postal|(?:zip|post|postal|pin|bar)code|plz|cep|fips)(?: [0-9])?"
    r"|.*(?:编号|序号|学号|邮编|番号)"
)
_COUNTER_NAME = re.compile(
    rf"{_THING}|index|idx|key|day|[rt]id|s[lr]?|sno|rownames|unnamed(?: [0-9]+)?|(?:.* )?(?:{_NUMBER})"
)
# These make a measure of any name: `lines of code`, `visits per zip`.
_MEASURE_WORDS = frozenset({"of", "per", "by", "in", "on", "count", "total", "mean", "avg"})


def _is_named(name: str, pattern: re.Pattern[str]) -> bool:
    words = words_in_name(name)
    return _MEASURE_WORDS.isdisjoint(words) and pattern.fullmatch(" ".join(words)) is not None


def has_label_name(name: str) -> bool:
    """Such as `CustomerID` or `zip`."""
    return _is_named(name, _LABEL_NAME)


def holds_codes(name: str, profile: Profile) -> bool:
    """Whether its numbers are labels, as postal codes are, so that their size means nothing."""
    return profile.all_numbers and profile.whole and (profile.padded or has_label_name(name))


def may_count_rows(name: str, profile: Profile) -> bool:
    """Whether its numbers would be a row counter, if none came twice.

    With no name to go by, they must have 14 digits or more and one length, as a card number has, or lie so
    close that chance would have repeated some: n draws from a range r make about n² / 2r equal pairs.
    """
    if not profile.all_numbers or not profile.whole or profile.unique is False or profile.cells < FEW_ROWS:
        return False
    if _is_named(name, _COUNTER_NAME):
        return True
    spread, cells = profile.high - profile.low + 1, profile.cells
    is_dense = spread <= cells * min(cells / 20, 100)
    is_long = profile.low >= 1e13 and len(str(int(profile.low))) == len(str(int(profile.high)))
    return cells >= _MANY_ROWS and (is_dense or is_long)


def needs_values(name: str, profile: Profile) -> bool:
    """Whether `identifier` must know how many different numbers the column holds."""
    return not profile.unique and (holds_codes(name, profile) or may_count_rows(name, profile))


def identifier(name: str, profile: Profile) -> Reason | None:
    """Why the column only names its rows, if it does. Neither the rows' order nor their weights matter."""
    cells = profile.cells
    count = cells if profile.unique else profile.distinct
    if may_count_rows(name, profile) and count in (None, cells):
        return Reason("row_counter")
    if profile.all_numbers and not holds_codes(name, profile):
        return None
    if has_label_name(name):
        most = max(min(cells / 2, 100), cells / 10) if cells >= FEW_ROWS else max(cells - 1, 3)
        if count is None or count > most:
            return Reason("identifier_name")
    if count is None:
        return Reason("too_many_values", (MAX_STATES,))
    if count == cells >= FEW_ROWS:
        return Reason("all_different")
    if count > max(100, cells / 2):
        return Reason("mostly_different", (count, cells))
    return None
