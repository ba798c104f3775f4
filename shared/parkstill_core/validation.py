"""Says in plain words why a value was refused.

Pydantic's own messages speak of tuples, patterns and class names, so none is passed on. Only what
our own validators say goes through. No value is quoted, since it may be a secret.
"""

import re
from collections.abc import Mapping
from typing import Any

_EMPTY = "must not be empty"
# By Pydantic's type of error, and filled from its context.
_REASONS = {
    "missing": "is missing",
    "extra_forbidden": "is not a known field",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "multiple_of": "must be a multiple of {multiple_of}",
    "finite_number": "must be a finite number",
    "int_parsing_size": "has too many digits",
    "too_short": "must list at least {min_length}",
    "too_long": "must list at most {max_length}",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "must have at most {max_length} characters",
    "string_unicode": "holds a broken character",
    "enum": "must be {expected}",
    "literal_error": "must be {expected}",
    "url_scheme": "must be an address that starts with {expected_schemes}",
    "url_too_long": "must have at most {max_length} characters",
    "json_invalid": "is not valid JSON: {error}",
    "timezone_aware": "must name its offset from UTC, like 2026-03-02T08:30:00Z",
    "recursion_loop": "is nested too deeply",
    "recursion_depth_exceeded": "is nested too deeply",
}
# The other types start with the kind of value that was wanted.
_KINDS = {
    ("int_",): "a whole number",
    ("float_", "decimal_"): "a number",
    ("bool_",): "true or false",
    ("string_", "bytes_", "path_"): "text",
    ("list_", "tuple_", "set_", "frozen_set_", "iterable_", "named_tuple_"): "a list",
    ("dict_", "mapping_", "model_", "dataclass_"): "a group of named fields, in { }",
    ("datetime_",): "a time like 2026-03-02T08:30:00Z",
    ("date_",): "a date like 2026-03-02",
    ("time_delta_",): "a length of time, in seconds",
    ("time_",): "a time of day like 08:30",
    ("url_",): "a whole address, like https://parking.example.org",
    ("uuid_",): "a UUID",
}
# A location names each alternative of a union that was tried, as if it were a field.
_ALTERNATIVE = re.compile(r"bool|int|float|str|none|constrained-\w+|[\w-]*\[.*\]")
_ONE_SET_OF_CHARACTERS = re.compile(r"\^(\[[^\]]+\])(?:[*+]|\{\d+,(\d+)\})\$")


def describe_problem(problem: Mapping[str, Any]) -> str:
    """Puts one of a `ValidationError`'s errors as `place: reason`, such as `days: is missing`."""
    parts = (str(part)[:80] for part in problem["loc"])
    place = ".".join(part for part in parts if not _ALTERNATIVE.fullmatch(part))
    reason = reason_of(problem)
    if place:
        return f"{place}: {reason}"
    return reason if problem["type"] == "value_error" else f"the content {reason}"


def reason_of(problem: Mapping[str, Any]) -> str:
    """Says why the value was refused, without its place."""
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "value_error":
        return str(problem["msg"]).removeprefix("Value error, ")
    if kind == "string_pattern_mismatch":
        return _misfit(str(problem["input"]), context["pattern"])
    if kind == "string_too_short" and context["min_length"] == 1:
        return _EMPTY
    if kind in _REASONS:
        return _REASONS[kind].format_map({name: _plain(each) for name, each in context.items()})
    wanted = (words for starts, words in _KINDS.items() if kind.startswith(starts))
    return f"must be {next(wanted, 'another kind of value')}"


def _misfit(text: str, pattern: str) -> str:
    """Names the first character that a pattern does not take."""
    if not text.strip():
        return _EMPTY
    if match := _ONE_SET_OF_CHARACTERS.fullmatch(pattern):
        allowed, longest = match.groups()
        if stray := re.search(f"(?!{allowed}).", text, re.DOTALL):
            name = repr(stray[0]) if stray[0].isprintable() else "a line break, tab or control code"
            return f"must not hold {name}"
        if longest and len(text) > int(longest):
            return f"must have at most {longest} characters"
    return "is not written in the way that is needed"


def _plain(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value
