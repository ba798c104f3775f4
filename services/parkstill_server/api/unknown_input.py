"""Refuses, on every route, a query parameter or a JSON field that the route does not know.

It is done here and not by each model, since the agent reads answers with some of the same models,
and must pass over what a newer server adds.
"""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, get_args

from fastapi import Request
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel

from parkstill_core.errors import InputError


async def refuse_unknown_input(request: Request) -> None:
    route: APIRoute = request.scope["route"]
    if request.scope["query_string"]:
        _check_query(request, list(dict.fromkeys(_parameters(route.dependant))))
    if "json" not in request.headers.get("content-type", "").lower():
        return
    # A route that describes its own body reads a picture or a file from it.
    if "requestBody" not in (route.openapi_extra or {}):
        try:
            body = await request.json()
        except ValueError, RecursionError:
            return  # It holds no fields. Where the route needs some, FastAPI says so.
        expected: Any = route.body_field and route.body_field.field_info.annotation
        _check_fields(body, _model_in(expected), "")


def _check_query(request: Request, known: Collection[str]) -> None:
    seen = set()
    for name, _ in request.query_params.multi_items():
        if name not in known:
            raise _unknown("parameter", name, known)
        if name in seen:
            raise InputError(f"the parameter {name!r} is given twice")
        seen.add(name)


def _check_fields(value: object, model: type[BaseModel] | None, place: str) -> None:
    """Checks an object, or each of a list, against a model. Wrong types are left to the model."""
    fields = model.model_fields if model else {}
    items = enumerate(value) if isinstance(value, list) else [(None, value)]
    for number, item in items:
        if isinstance(item, dict):
            within = place if number is None else f"{place}{number}."
            for name, inner in item.items():
                if name not in fields:
                    raise _unknown("field", within + name, fields)
                expected: Any = fields[name].annotation
                if inner_model := _model_in(expected):
                    _check_fields(inner, inner_model, f"{within}{name}.")


def _unknown(what: str, name: str, known: Collection[str]) -> InputError:
    return InputError(f"unknown {what} {name[:80]!r}: it takes {', '.join(known) or 'none'}")


def _parameters(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _parameters(inner)


@cache
def _model_in(annotation: Any) -> type[BaseModel] | None:
    """Finds the model in a type like `list[Model] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
