"""Routes for the accuracy of a camera, a lot and the city."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from sqlalchemy import ColumnElement

from parkstill_core.errors import InputError
from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import READER, PathCamera, VisibleLots
from parkstill_server.base.fields import Id
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.tables import cameras
from parkstill_server.spot_checks.accuracy import Accuracy, AccuracyRow, accuracy_of

router = APIRouter(prefix="/v1", tags=["Spot checks"], dependencies=[READER], responses=ALSO_CSV)

_Month = Annotated[
    str | None,
    Query(
        pattern=r"^[0-9]{4}-(0[1-9]|1[0-2])$",
        description="It is included. By default there is no limit.",
        examples=["2026-03"],
    ),
]
type _Answer = Callable[[str, ColumnElement[bool]], Response]


async def _answerer(
    backend: BackendDep, reply: Reply, first_month: _Month = None, last_month: _Month = None
) -> _Answer:
    if first_month and last_month and first_month > last_month:
        raise InputError("first_month must not be after last_month")

    def answer(name: str, of_cameras: ColumnElement[bool]) -> Response:
        with backend.database.read() as connection:
            found = accuracy_of(connection, of_cameras, first_month, last_month)
        return reply.summary(f"{name}-accuracy", AccuracyRow, found.rows, found)

    return answer


Answer = Annotated[_Answer, Depends(_answerer)]


@router.get("/accuracy", response_model=Accuracy)
def city_accuracy(visible: VisibleLots, answer: Answer) -> Response:
    """Returns accuracy by people's marks, for all the caller's lots together."""
    return answer("city", visible.on(cameras.c.lot_id))


@router.get("/lots/{lot_id}/accuracy", response_model=Accuracy)
def lot_accuracy(backend: BackendDep, lot_id: Id, answer: Answer) -> Response:
    with backend.database.read() as connection:
        get_lot(connection, lot_id)
    return answer(lot_id, cameras.c.lot_id == lot_id)


@router.get("/cameras/{camera_id}/accuracy", response_model=Accuracy)
def camera_accuracy(camera: PathCamera, answer: Answer) -> Response:
    return answer(camera.id, cameras.c.pk == camera.pk)
