"""Our own JSON, which keeps all of a model. Every later release must open every version written."""

from __future__ import annotations

import json

from bayesmagic.common.config import MAX_NESTING
from bayesmagic.errors import BayesError, FormatError, LimitError, ModelError
from bayesmagic.formats.document import Document
from bayesmagic.formats.export import FileText, check_numbers, stored_numbers
from bayesmagic.formats.json.codec import InvalidJson, Json
from bayesmagic.formats.json.migrations import VERSION, migrate
from bayesmagic.formats.json.models import model_from_json, model_to_json
from bayesmagic.model.cpd.base import DiscreteCPD
from bayesmagic.model.network import BayesianNetwork, CoreModel

FORMAT = "bayesmagic"

_LONGEST_LINE = 200  # past this, a table or a setting gets a line for each key


def write(model: CoreModel, title: str) -> FileText:
    if isinstance(model, BayesianNetwork) and not model.bare:
        check_numbers(sum(stored_numbers(cpd) for cpd in model.cpds if isinstance(cpd, DiscreteCPD)))
    data = {"format": FORMAT, "version": VERSION, **model_to_json(model)}
    try:
        return FileText(_laid_out(data, 0) + "\n")
    except ValueError:
        raise FormatError(f"this model holds a number that is too large for {title}") from None


def _laid_out(value: Json, depth: int) -> str:
    """A line for each variable, table and setting, where `indent=` would give one for each number."""
    if (line := _one_line(value, depth)) is not None:
        return line
    if isinstance(value, dict):
        opening, closing = "{}"
        items = [f"{json.dumps(key)}: {_laid_out(item, depth + 1)}" for key, item in value.items()]
    else:
        opening, closing = "[]"
        items = [_laid_out(item, depth + 1) for item in value]
    indent = "  " * depth
    return f"{opening}\n" + ",\n".join(f"{indent}  {item}" for item in items) + f"\n{indent}{closing}"


def _one_line(value: Json, depth: int) -> str | None:
    """None for a value that is spread over several. The file has depth 0, and each table depth 2."""
    is_object = isinstance(value, dict) and bool(value)
    holds_objects = isinstance(value, list) and bool(value) and isinstance(value[0], dict)
    if depth < 2 and (is_object or holds_objects):
        return None
    line = json.dumps(value, allow_nan=False)
    return None if is_object and depth <= 3 and len(line) > _LONGEST_LINE else line


def read(document: Document) -> CoreModel:
    data = _parse(document)
    if not isinstance(data, dict) or data.pop("format", None) != FORMAT:
        raise document.error(
            "this JSON is not a model saved by bayesmagic", 0, "for a table of data, use `data`"
        )
    version = data.pop("version", None)
    if version not in range(1, VERSION + 1):
        raise document.error(
            f"this model is in version {str(version)[:20]} of the format, "
            f"and this release reads up to version {VERSION}",
            document.text.find('"version"'),
            "upgrade bayesmagic",
        )
    try:
        migrate(data, int(version))
        return model_from_json(data)
    except (InvalidJson, ModelError) as error:
        place = _place(document.text, error.path) if isinstance(error, InvalidJson) else 0
        raise document.error(
            str(error), place, "the file was edited or damaged: save the model again"
        ) from None
    except BayesError as error:
        error.span = document.span(0)
        raise


def _parse(document: Document) -> Json:
    try:
        return json.loads(document.text)
    except json.JSONDecodeError as error:
        if error.pos >= len(document.text.rstrip()):
            raise document.cut_short("the rest of the model") from None
        raise document.error(f"this is not valid JSON: {error.msg.lower()}", error.pos) from None
    except ValueError:
        raise document.error("this JSON holds a number that is too long", 0) from None
    except RecursionError:
        raise LimitError(f"this JSON is nested past the limit of {MAX_NESTING}", document.span(0)) from None


def _place(text: str, path: str) -> int:
    """Roughly where a path leads: JSON's parser keeps no positions, so follow its keys through the text."""
    place = 0
    for key in path.split("."):
        place = max(text.find(json.dumps(key.partition("[")[0]) + ":", place), place)
    return place
