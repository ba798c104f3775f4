"""Carrying out an import's plan, in the caller's one transaction."""

from collections.abc import Collection

from sqlalchemy import Connection

from parkstill_core.errors import InputError
from parkstill_server.auth.tokens import issue_camera_token
from parkstill_server.rollout.plan import Plan
from parkstill_server.sites.cameras import get_camera, lock_camera, rename_camera, set_days
from parkstill_server.sites.life_cycle import add_camera
from parkstill_server.sites.lots import save_lot

_ROWS_NAMED = 5


def carry_out(connection: Connection, plan: Plan, new_tokens: Collection[str]) -> None:
    """Saves the plan's lots and cameras, and fills in the tokens that it issues.

    A camera that exists keeps its token unless it is in `new_tokens`, so a repeat stops no agent.
    """
    if plan.problems:
        named = "; ".join(f"row {bad.row}: {bad.detail}" for bad in plan.problems[:_ROWS_NAMED])
        more = "; the preview lists the others" * (len(plan.problems) > _ROWS_NAMED)
        raise InputError(f"nothing was imported. {named}{more}")
    if strangers := set(new_tokens) - {camera.id for camera in plan.cameras}:
        raise InputError(f"new_tokens: camera {min(strangers)} is in none of the rows")
    for lot in plan.lots:
        if lot.action != "keep":
            save_lot(connection, lot.id, lot.details)
    for camera in plan.cameras:
        if camera.action == "add":
            pk = add_camera(connection, camera.id, camera.lot, camera.days, camera.name)
        elif camera.action == "change" or camera.id in new_tokens:
            pk = lock_camera(connection, get_camera(connection, camera.id).pk).pk
            rename_camera(connection, pk, camera.name)
            set_days(connection, pk, camera.days)
        if camera.action == "add" or camera.id in new_tokens:
            camera.token = issue_camera_token(connection, pk)
