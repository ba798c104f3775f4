"""Makes what a request said fit for the audit record: short, and with no secret in it."""

import json
import re
from collections.abc import Mapping

HIDDEN = "(hidden)"
_SECRET_NAME = re.compile(r"password|token|secret|credential|(^|_)key$", re.IGNORECASE)
# An address may carry a secret anywhere after its scheme.
_SECRET_TEXT = re.compile(r"pks_[\w-]+|(?<=://).*", re.DOTALL)
_MAX_TEXT, _MAX_ITEMS, _MAX_DEPTH = 200, 1000, 2


def redacted_json(details: Mapping[str, object]) -> str:
    text = json.dumps(_redacted(details, 0), ensure_ascii=False)
    return text.encode(errors="replace").decode()  # JSON can spell what is not valid Unicode.


def without_secrets(text: str) -> str:
    return _SECRET_TEXT.sub(HIDDEN, text)


def _short(text: str) -> str:
    text = without_secrets(text)
    return text if len(text) <= _MAX_TEXT else f"({len(text)} characters)"


def _redacted(value: object, depth: int) -> object:
    if isinstance(value, Mapping | list):
        if depth and (len(value) > _MAX_ITEMS or depth > _MAX_DEPTH):
            return f"({len(value)} in all)"
        if isinstance(value, Mapping):
            return {
                _short(name): HIDDEN if _SECRET_NAME.search(name) else _redacted(v, depth + 1)
                for name, v in value.items()
            }
        if any(isinstance(item, Mapping | list) for item in value):
            return f"({len(value)} in all)"
        return [_redacted(item, depth + 1) for item in value]
    return _short(value) if isinstance(value, str) else value
