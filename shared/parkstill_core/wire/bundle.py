"""Several cameras' polls and reports in one request, each camera under its own token."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

BUNDLE_PATH = "/v1/bundle"
MAX_BUNDLED_CAMERAS = 64
# In characters. A backlog travels in requests of its own, which take turns at the server.
MAX_BUNDLED_BODY = 16_000

type CallName = Literal["statuses", "assignment", "closures"]
_HeaderText = Annotated[str, Field(pattern=r"^[ -~]*$", max_length=256)]


class Call(BaseModel):
    """A request to `/v1/cameras/{id}/{name}`: a POST of `statuses`, or a GET of the others."""

    name: CallName
    headers: dict[_HeaderText, _HeaderText] = Field(
        default={}, max_length=8, description="`If-None-Match`, and those that start `Parkstill-`."
    )
    body: str = Field(default="", max_length=MAX_BUNDLED_BODY)


class CameraCalls(BaseModel):
    id: str = Field(pattern=r"^[^/\x00-\x1f]+$", max_length=256, examples=["north"])
    token: _HeaderText
    calls: list[Call] = Field(max_length=3)


class Bundle(BaseModel):
    cameras: list[CameraCalls] = Field(max_length=MAX_BUNDLED_CAMERAS)


class Answer(BaseModel):
    """What the call would have been answered on its own."""

    status: int
    headers: dict[str, str] = {}
    body: str = ""


class BundleAnswers(BaseModel):
    cameras: list[dict[CallName, Answer]] = Field(
        description="In the cameras' order. Calls after a refused token are left out."
    )
