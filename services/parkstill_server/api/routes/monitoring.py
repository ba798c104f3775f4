"""Routes for health checks and Prometheus metrics."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from sqlalchemy import select

from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import ANYONE, READER
from parkstill_server.api.metrics import Metrics
from parkstill_server.sites.tables import lots

router = APIRouter(tags=["Monitoring"])


@router.get("/healthz", dependencies=[ANYONE])
async def health() -> dict[str, str]:
    """Answers as long as the process is up."""
    return {"status": "ok"}


@router.get("/readyz", dependencies=[ANYONE])
def readiness(backend: BackendDep) -> dict[str, str]:
    """Answers once the database does.

    Redis and the store are left out: reports and queries need neither, and must go on without them.
    """
    with backend.database.read() as connection:
        connection.execute(select(lots.c.id).limit(1))
    return {"status": "ready"}


@router.get("/metrics", dependencies=[READER], response_class=PlainTextResponse)
def metrics(backend: BackendDep) -> PlainTextResponse:
    with backend.database.read() as connection:
        text = generate_latest(Metrics(connection))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
