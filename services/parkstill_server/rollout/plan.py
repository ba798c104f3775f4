"""What importing some rows would change, and which rows are bad. It writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from sqlalchemy import Connection, select

from parkstill_core.errors import InputError, first_problem
from parkstill_core.text.names import folded, id_from
from parkstill_core.validation import reason_of
from parkstill_server.base.fields import Page
from parkstill_server.rollout.columns import SENT
from parkstill_server.rollout.naming import Directory, Naming
from parkstill_server.rollout.rows import SheetRow, label_of
from parkstill_server.sites.cameras import DISPLAY_NAME, USUAL_DAYS, Days
from parkstill_server.sites.lots import LotDetails, LotFilter, list_lots
from parkstill_server.sites.tables import cameras

MAX_SITE_CAMERAS = 256  # What an agent takes in one file.
_DETAILS = [column for column in SENT if column in LotDetails.model_fields]
_DAYS = TypeAdapter(dict[str, Days])

type Action = Literal["add", "change", "keep"]


class BadRow(BaseModel):
    row: int
    detail: str


class PlannedLot(BaseModel):
    id: str
    action: Action
    changes: list[str] = Field(description="What differs from the lot as it is, in words.")
    details: LotDetails


class PlannedCamera(BaseModel):
    row: int
    id: str
    name: str
    lot: str
    days: int
    site: str | None = Field(description="The computer that reads it. Null if it pushes by itself.")
    action: Action
    changes: list[str]
    started: bool = Field(description="The server has heard from it.")
    token: str | None = Field(default=None, description="A new one, which is shown this once.")


class Plan(BaseModel):
    lots: list[PlannedLot] = []
    cameras: list[PlannedCamera] = []
    problems: list[BadRow] = Field(default=[], description="With any, nothing is imported.")


def plan_import(connection: Connection, rows: Sequence[SheetRow], timezone: str | None) -> Plan:
    """Plans the import. `timezone` is for new lots that the rows give none."""
    planner = _Planner(connection, timezone)
    for row in rows:  # First, so that other rows may give the lot's name alone.
        with suppress(InputError):
            planner.note_lot_id(row)
    for row in rows:
        with planner.checking(row.row):
            planner.add_row(row)
    return planner.finish()


class _Planner:
    def __init__(self, connection: Connection, timezone: str | None) -> None:
        self._plan = Plan()
        self._defaults = {"timezone": timezone} if timezone else {}
        self._lots = {lot.id: lot for lot in list_lots(connection, Page(), LotFilter())}
        self._lot_ids = Directory("lot", ((lot.id, lot.name) for lot in self._lots.values()))
        query = select(*cameras.c["id", "lot_id", "days", "last_contact_at"], DISPLAY_NAME)
        living = connection.execute(query.where(cameras.c.deleted_at.is_(None)))
        self._cameras = {camera.id: camera for camera in living}
        self._camera_ids = Directory("camera", ((id_, id_) for id_ in self._cameras))
        self._cameras_in: dict[str, Directory] = defaultdict(lambda: Directory("camera"))
        for camera in self._cameras.values():
            self._cameras_in[camera.lot_id].add(camera.id, camera.name)
        self._first_rows: dict[str, tuple[int, str]] = {}
        self._given: dict[str, dict[str, tuple[int, object]]] = defaultdict(dict)
        self._camera_rows: dict[str, int] = {}
        self._site_sizes: Counter[str] = Counter()

    @contextmanager
    def checking(self, row: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._refuse(row, str(error))
        except ValidationError as error:
            self._refuse(row, first_problem(error))

    def note_lot_id(self, row: SheetRow) -> None:
        if (naming := Naming.of(row, "lot")) and naming.name:
            self._lot_ids.add(self._lot_id(naming), naming.name)

    def add_row(self, row: SheetRow) -> None:
        if not (naming := Naming.of(row, "lot")):
            raise InputError("it names no lot: fill that in on every row")
        lot_id = self._lot_id(naming)
        self._first_rows.setdefault(lot_id, (row.row, naming.label))
        if naming.name:
            self._give(lot_id, row.row, "name", naming.name)
        elif lot_id not in self._lots and not (naming.id or self._lot_ids.called(naming.label)):
            # "Lot A+" and "Lot A-" would get one id.
            self._give(lot_id, row.row, "name", naming.label)
        for column in _DETAILS:
            if column in row.cells:
                with self.checking(row.row):
                    self._give(lot_id, row.row, column, row.value(column))
        if camera := Naming.of(row, "camera"):
            self._add_camera(row, lot_id, camera)
        elif row.has_source or "days" in row.cells:
            raise InputError("it names no camera, and yet has a camera's source or days")

    def finish(self) -> Plan:
        for lot_id in self._first_rows:
            self._add_lot(lot_id)
        self._plan.problems.sort(key=lambda problem: problem.row)
        return self._plan

    def _refuse(self, row: int, detail: str) -> None:
        self._plan.problems.append(BadRow(row=row, detail=detail))

    def _lot_id(self, naming: Naming) -> str:
        if naming.id:
            return self._lot_ids.with_id(naming.id) or naming.id
        made = id_from(naming.label)
        return self._lot_ids.called(naming.label) or self._lot_ids.with_id(made) or made

    def _give(self, lot_id: str, row: int, field: str, value: object) -> None:
        """Notes one of a lot's details, on which all its rows that give one must agree."""
        first, known = self._given[lot_id].setdefault(field, (row, value))
        if folded(str(known)) != folded(str(value)):
            raise InputError(
                f"the {label_of(field)} of lot {lot_id} is {value!r} here, "
                f"and {known!r} in row {first}"
            )

    def _add_lot(self, lot_id: str) -> None:
        (row, label), given = self._first_rows[lot_id], self._given[lot_id]
        before: dict[str, Any] = {"name": label, **self._defaults}
        if old := self._lots.get(lot_id):
            before = old.model_dump(include=set(LotDetails.model_fields))
        values = before | {field: value for field, (_, value) in given.items()}
        try:
            details = LotDetails.model_validate(values)
        except ValidationError as error:
            for problem in error.errors():
                field = str(problem["loc"][0]) if problem["loc"] else "coordinates"
                detail = f"{label_of(field)}: {reason_of(problem)}"
                if problem["type"] == "missing":
                    detail = f"the new lot {label!r} needs a time zone, like Europe/Rome"
                self._refuse(given[field][0] if field in given else row, detail)
            return
        if old and old.district and old.district.casefold() == str(details.district).casefold():
            details.district = old.district  # Saving would keep its other lots' spelling.
        changes = _changes(before, details.model_dump()) if old else []
        action = _action(old, changes)
        self._plan.lots.append(
            PlannedLot(id=lot_id, action=action, changes=changes, details=details)
        )

    def _add_camera(self, row: SheetRow, lot_id: str, naming: Naming) -> None:
        camera_id = self._camera_id(lot_id, naming)
        if first := self._camera_rows.get(camera_id.lower()):
            raise InputError(f"camera {camera_id} is in row {first} too: give each its own name")
        self._camera_rows[camera_id.lower()] = row.row
        old = self._cameras.get(camera_id)
        if old and old.lot_id != lot_id:
            raise InputError(
                f"camera {camera_id} is in lot {old.lot_id}, and an import moves none: "
                "move it first, or give this row another Camera ID"
            )
        before = {
            "name": old.name if old else naming.label,
            "days": old.days if old else USUAL_DAYS,
        }
        after = before | ({"name": naming.name} if naming.name else {})
        if "days" in row.cells:
            after |= _DAYS.validate_python({"days": row.value("days")})
        changes = _changes(before, after) if old else []
        self._plan.cameras.append(
            PlannedCamera(
                row=row.row,
                id=camera_id,
                lot=lot_id,
                site=self._site(row, lot_id) if row.has_source else None,
                action=_action(old, changes),
                changes=changes,
                started=bool(old and old.last_contact_at),
                **after,
            )
        )

    def _camera_id(self, lot_id: str, naming: Naming) -> str:
        if naming.id:
            return self._camera_ids.with_id(naming.id) or naming.id
        # Many lots have a "Gate", and a camera's id is its own in the whole city.
        made, prefix = id_from(naming.label), id_from(lot_id)
        if not made.startswith(f"{prefix}-"):
            made = id_from(f"{prefix} {naming.label}")
        own = self._cameras_in[lot_id].called(naming.label)
        return own or self._camera_ids.with_id(made) or made

    def _site(self, row: SheetRow, lot_id: str) -> str:
        site = id_from(row.text("site") or lot_id)
        self._site_sizes[site] += 1
        if self._site_sizes[site] > MAX_SITE_CAMERAS:
            raise InputError(f"site {site} has over {MAX_SITE_CAMERAS} cameras: name another site")
        return site


def _changes(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return [
        f"{label_of(field)} from {'none' if before[field] is None else before[field]} to {value}"
        for field, value in after.items()
        if value != before[field]
    ]


def _action(old: object, changes: list[str]) -> Action:
    return "add" if old is None else "change" if changes else "keep"
