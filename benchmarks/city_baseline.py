"""The plain way to keep statuses, for `city.py`: a row per space per report.

It shares the product's token check and CSV reader, so only the storing differs. It works out no
expiry and no present state.
"""

from typing import Literal

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Column, DateTime, Integer, MetaData, Table, Text
from sqlalchemy.dialects.postgresql import insert

from parkstill_core.wire.status_csv import read_reports
from parkstill_server.api.guards import OwnCamera
from parkstill_server.auth.authenticator import Authenticator
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings

statuses = Table(
    "plain_statuses",
    MetaData(),
    Column("observed_at", DateTime(timezone=True)),
    Column("camera_pk", Integer),
    Column("space_id", Text),
    Column("status", Text, nullable=False),
)
KEY = "ALTER TABLE plain_statuses ADD PRIMARY KEY (camera_pk, observed_at, space_id)"


def create_app():
    app, backend = FastAPI(), Backend(Settings())
    app.state.backend, app.state.authenticator = backend, Authenticator(backend, "unused")

    def store(how, rows):
        with backend.database.write() as connection:
            if how == "insert":
                named = [dict(zip(statuses.c.keys(), row, strict=True)) for row in rows]
                connection.execute(insert(statuses).on_conflict_do_nothing(), named)
            else:
                with connection.connection.cursor().copy("COPY plain_statuses FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)

    @app.post("/{how}/cameras/{camera_id}/statuses")
    async def post(request: Request, how: Literal["insert", "copy"], camera: OwnCamera):
        rows = [
            (report.observed_at, camera.pk, space_id, status.value)
            for report in read_reports(await request.body(), camera.zone)
            for space_id, status in report.statuses.items()
        ]
        await run_in_threadpool(store, how, rows)

    return app
