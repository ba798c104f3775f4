"""Routes that import lots and cameras.

They take rows and no file, since a spreadsheet may hold cameras' passwords.
"""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import NOT_RECORDED, OPERATOR
from parkstill_server.base.fields import Id, Name
from parkstill_server.rollout import columns
from parkstill_server.rollout.importing import carry_out
from parkstill_server.rollout.plan import Plan, plan_import
from parkstill_server.rollout.rows import SheetRow

router = APIRouter(prefix="/v1/imports", tags=["Import"], dependencies=[OPERATOR])


class Columns(BaseModel):
    headings: dict[str, str] = Field(description="The column that each heading stands for.")
    kept: list[str] = Field(description="The columns that must not be sent.")
    looks_like_source: str = Field(description="A cell that matches this must not be sent.")
    max_rows: int
    max_cell_characters: int


class Sheet(BaseModel):
    rows: list[SheetRow] = Field(max_length=columns.MAX_ROWS)
    timezone: Name | None = Field(default=None, description="For new lots that are given none.")


class Import(Sheet):
    new_tokens: list[Id] = Field(
        default=[],
        max_length=columns.MAX_ROWS,
        description="Cameras that exist, and whose tokens are to be replaced.",
    )


@router.get("/columns")
def import_columns() -> Columns:
    """Tells a program that reads a spreadsheet which columns there are."""
    return Columns(
        headings=columns.HEADINGS,
        kept=list(columns.KEPT),
        looks_like_source=columns.LOOKS_LIKE_SOURCE,
        max_rows=columns.MAX_ROWS,
        max_cell_characters=columns.MAX_CELL_CHARACTERS,
    )


@router.post("/preview", dependencies=[NOT_RECORDED])
def preview_import(backend: BackendDep, sheet: Sheet) -> Plan:
    """Tells what an import would change, and names every bad row. It stores nothing."""
    with backend.database.read() as connection:
        return plan_import(connection, sheet.rows, sheet.timezone)


@router.post("", summary="Import lots and cameras")
def import_rows(backend: BackendDep, act: ActDep, sheet: Import) -> Plan:
    """Imports all the rows or none. Only new cameras get tokens, so a repeat changes nothing."""
    with backend.database.write() as connection:
        plan = plan_import(connection, sheet.rows, sheet.timezone)
        carry_out(connection, plan, set(sheet.new_tokens))
        act.details = {"rows": len(sheet.rows)}
        for lot in plan.lots:
            if lot.action != "keep":
                act.reaches(lot.id, changes=lot.changes or ["added"])
        for camera in plan.cameras:
            changes = camera.changes + ["a new token"] * bool(camera.token)
            if changes := ["added"] if camera.action == "add" else changes:
                act.reaches(camera.lot, camera.id, changes=changes)
    return plan
