from pathlib import Path
from typing import Annotated, Literal, get_args

import pytest
from pydantic import Field, HttpUrl, TypeAdapter, ValidationError
from pydantic_core import core_schema

from parkstill_core.errors import first_problem
from parkstill_core.layouts.layout import Layout, SpaceId
from parkstill_core.text.console import run_command
from parkstill_core.validation import reason_of
from parkstill_core.wire.protocol import Fault


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        (Layout, {"image_size": [99, 99], "spaces": []}, "spaces: must list at least 1"),
        (Layout, {"image_size": [9, 99]}, "image_size.0: must be at least 16"),
        (Layout, {"image_size": "big"}, "image_size: must be a list"),
        (Layout, {"image_size": [99, 99]}, "spaces: is missing"),
        (Layout, 7, "the content must be a group of named fields, in { }"),
        (dict[str, SpaceId], {"id": "  "}, "id: must not be empty"),
        (dict[str, SpaceId], {"id": "a\nb"}, "id: must not hold a line break, tab or control code"),
        (dict[str, SpaceId], {"id": "a" * 65}, "id: must have at most 64 characters"),
        (Fault, {"code": "No", "detail": ""}, "code: must not hold 'N'"),
        (Fault, {"code": "a" * 33, "detail": ""}, "code: must have at most 32 characters"),
        (dict[str, int], {"days": "2.5"}, "days: must be a whole number"),
        (dict[str, Annotated[float, Field(le=90)]], {"north": 91}, "north: must be at most 90"),
        (dict[str, bool | Path], {"verify": 3}, "verify: must be true or false"),
        (dict[str, Literal["a", "b"]], {"kind": "c"}, "kind: must be 'a' or 'b'"),
        (
            dict[str, HttpUrl],
            {"server": "secret"},
            "server: must be a whole address, like https://parking.example.org",
        ),
    ],
)
def test_a_refusal_names_the_place_and_what_it_must_be(kind, value, message):
    with pytest.raises(ValidationError) as caught:
        TypeAdapter(kind).validate_python(value)
    assert first_problem(caught.value) == message


def test_no_type_of_error_passes_on_the_validators_words():
    limits = "gt ge lt le multiple_of min_length max_length expected expected_schemes error"
    context = dict.fromkeys(limits.split(), 2) | {"pattern": "^a|b$"}
    for kind in set(get_args(core_schema.ErrorType)) - {"value_error"}:
        reason = reason_of({"type": kind, "msg": "ITS WORDS", "ctx": context, "input": "VALUE"})
        assert not any(part in reason for part in ("ITS WORDS", "VALUE", "^", "_")), kind


def test_a_command_that_lets_a_refusal_through_ends_in_one_plain_line():
    with pytest.raises(SystemExit, match=r"^error: code: is missing$"):
        run_command(lambda: Fault.model_validate({}))
