"""Routes for the accuracy of a camera, a lot and the city."""

import re
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import AfterValidator

from parkstill_core.errors import InputError
from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import READER, PathCamera, VisibleLots
from parkstill_server.base.fields import Id
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.lots import LotFilter, get_lot
from parkstill_server.spot_checks.accuracy import Accuracy, AccuracyRow, accuracy_of

router = APIRouter(prefix="/v1", tags=["Spot checks"], dependencies=[READER], responses=ALSO_CSV)

_MONTH = r"[0-9]{4}-(0[1-9]|1[0-2])"


def _check_month(text: str | None) -> str | None:
    if text is not None and not re.fullmatch(_MONTH, text):
        raise ValueError("write a month like 2026-03")
    return text


_Month = Annotated[
    str | None,
    AfterValidator(_check_month),
    Query(description="It is included. By default there is no limit.", examples=["2026-03"]),
]
type _Answer = Callable[[str, LotFilter | Camera], Response]


async def _answerer(
    backend: BackendDep, reply: Reply, first_month: _Month = None, last_month: _Month = None
) -> _Answer:
    if first_month and last_month and first_month > last_month:
        raise InputError("first_month must not be after last_month")

    def answer(name: str, scope: LotFilter | Camera) -> Response:
        with backend.database.read() as connection:
            found = accuracy_of(connection, scope, first_month, last_month)
        return reply.summary(f"{name}-accuracy", AccuracyRow, found.rows, found)

    return answer


Answer = Annotated[_Answer, Depends(_answerer)]


@router.get("/accuracy", response_model=Accuracy)
def city_accuracy(visible: VisibleLots, answer: Answer) -> Response:
    """Returns accuracy by people's marks, for all the caller's lots together."""
    return answer("city", visible)


@router.get("/lots/{lot_id}/accuracy", response_model=Accuracy)
def lot_accuracy(backend: BackendDep, lot_id: Id, answer: Answer) -> Response:
    with backend.database.read() as connection:
        get_lot(connection, lot_id)
    return answer(lot_id, LotFilter(frozenset([lot_id])))


@router.get("/cameras/{camera_id}/accuracy", response_model=Accuracy)
def camera_accuracy(camera: PathCamera, answer: Answer) -> Response:
    return answer(camera.id, camera)
