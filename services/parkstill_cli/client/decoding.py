"""Builds the client's dataclasses from the server's JSON."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any, Union, cast, get_args, get_origin

from parkstill_core.errors import ParkstillError


def decode[T](kind: type[T], value: Any) -> T:
    """Converts parsed JSON to `kind`. Fields that a newer server has added are ignored."""
    try:
        return cast(T, _convert(kind, value))
    except KeyError as error:
        raise ParkstillError(
            f"the server's answer has no {error}: use the server's version of Parkstill"
        ) from error


def _convert(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{each.name: _convert(each.type, value[each.name]) for each in fields(kind)})
    if get_origin(kind) is list:
        return [_convert(get_args(kind)[0], item) for item in value]
    if get_origin(kind) is Union:  # The only unions are `X | None`.
        return _convert(get_args(kind)[0], value)
    return datetime.fromisoformat(value) if kind is datetime else value
