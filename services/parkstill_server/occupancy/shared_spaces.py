"""Declaring that spaces of different cameras are one physical space."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Self, TypedDict

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection, delete, select, update

from parkstill_core.errors import InputError
from parkstill_server.base.database import replacing
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Id, example
from parkstill_server.occupancy.lot_spaces import LotSpaces
from parkstill_server.occupancy.rollups import invalidate_totals
from parkstill_server.occupancy.space_rules import space_name, split_name
from parkstill_server.occupancy.tables import closures, shares, space_settings

_Group = Annotated[list[str], Field(min_length=2, max_length=64)]


class Sharing(BaseModel):
    """A request to count spaces as one.

    Give one of the three. The first named gives the physical space its id.
    """

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"spaces": ["gate:A1", "roof:17"]}]}
    )

    spaces: _Group | None = None
    groups: list[_Group] | None = Field(
        default=None,
        min_length=1,
        max_length=5000,
        description="Several such lists, of which all are shared or none is.",
    )
    cameras: list[Id] | None = Field(
        default=None,
        min_length=2,
        max_length=64,
        description="Shares every space id that two or more of them have.",
    )

    @model_validator(mode="after")
    def _is_one_way(self) -> Self:
        if [self.spaces, self.groups, self.cameras].count(None) != 2:
            raise ValueError("give either spaces, groups or cameras")
        return self


@example(id="gate:A1", spaces=["gate:A1", "roof:17"])
class SharedSpace(TypedDict):
    id: str
    spaces: list[str]


def shared_spaces(same_as: Mapping[str, str]) -> list[SharedSpace]:
    groups: dict[str, list[str]] = defaultdict(list)
    for name, place in sorted(same_as.items()):
        groups[place].append(name)
    return [{"id": place, "spaces": [place, *names]} for place, names in sorted(groups.items())]


def share(connection: Connection, lot_spaces: LotSpaces, sharing: Sharing) -> list[SharedSpace]:
    """Declares spaces to be one physical space. The caller holds `lock_lot`."""
    same_as = dict(lot_spaces.rules.same_as)
    members = {group["id"]: group["spaces"] for group in shared_spaces(same_as)}
    named = [sharing.spaces] if sharing.spaces else sharing.groups
    for names in named or _same_id_groups(lot_spaces, sharing.cameras or []):
        lot_spaces.physical(names)
        kept, *merged = dict.fromkeys(same_as.get(name, name) for name in names)
        joining = [name for place in merged for name in members.pop(place, [place])]
        members.setdefault(kept, [kept]).extend(joining)
        same_as |= dict.fromkeys(joining, kept)
    groups = shared_spaces(same_as)
    for group in groups:
        camera, times = Counter(split_name(name)[0] for name in group["spaces"]).most_common(1)[0]
        if times > 1:
            raise InputError(f"that would make two spaces of camera {camera} one: {group['id']}")
    _carry_settings(
        connection, lot_spaces.lot_id, same_as.items() - lot_spaces.rules.same_as.items()
    )
    _save(connection, lot_spaces, same_as)
    return groups


def unshare(connection: Connection, lot_spaces: LotSpaces, name: str) -> None:
    """Gives each camera its own space again, with the shared one's settings and closures.

    The caller holds `lock_lot`.
    """
    before, place = lot_spaces.rules.same_as, lot_spaces.rules.physical(name)
    if place not in before.values():
        raise NotFoundError(f"space {name[:130]!r} is not shared")
    names = lot_spaces.rules.names_of([place])
    _carry_settings(connection, lot_spaces.lot_id, [(place, each) for each in names[1:]])
    _carry_closures(connection, lot_spaces.lot_id, names)
    _save(connection, lot_spaces, {each: other for each, other in before.items() if other != place})


def _same_id_groups(lot_spaces: LotSpaces, camera_ids: Sequence[str]) -> list[list[str]]:
    cameras = {camera.id: camera for camera in lot_spaces.cameras}
    groups: dict[str, list[str]] = defaultdict(list)
    for camera_id in dict.fromkeys(camera_ids):
        if camera_id not in cameras:
            raise InputError(f"lot {lot_spaces.lot_id!r} has no camera {camera_id!r} with a layout")
        for space_id in lot_spaces.positions(cameras[camera_id]):
            groups[space_id].append(space_name(camera_id, space_id))
    if found := [names for names in groups.values() if len(names) > 1]:
        return found
    raise InputError("those cameras have no space id in common")


def _carry_settings(connection: Connection, lot_id: str, moves: Iterable[tuple[str, str]]) -> None:
    """Gives the second space of each pair those settings of the first that it lacks.

    An accessible space stays so, whichever camera's name it was marked under.
    """
    query = select(space_settings).where(space_settings.c.lot_id == lot_id)
    rows = {row.space: row._asdict() for row in connection.execute(query)}
    for source, target in sorted(moves):
        if source in rows:
            own = {key: value for key, value in rows.get(target, {}).items() if value is not None}
            rows[target] = rows[source] | own | {"space": target}
            connection.execute(replacing(connection, space_settings), rows[target])


def _carry_closures(connection: Connection, lot_id: str, names: Sequence[str]) -> None:
    """Makes each closure of one of `names` a closure of them all."""
    query = select(*closures.c["id", "spaces"]).where(closures.c.lot_id == lot_id)
    for closure_id, closed in connection.execute(query).all():
        if not set(names).isdisjoint(closed or ()):
            spaces = list(dict.fromkeys([*closed, *names]))
            connection.execute(
                update(closures).where(closures.c.id == closure_id).values(spaces=spaces)
            )


def _save(connection: Connection, lot_spaces: LotSpaces, same_as: Mapping[str, str]) -> None:
    if same_as == lot_spaces.rules.same_as:
        return
    before, lot_id = lot_spaces.rules.same_as, lot_spaces.lot_id
    parted = shares.c.space.in_(before.keys() - same_as.keys())
    connection.execute(delete(shares).where(shares.c.lot_id == lot_id, parted))
    if joined := same_as.items() - before.items():
        rows = [{"lot_id": lot_id, "space": name, "same_as": place} for name, place in joined]
        connection.execute(replacing(connection, shares), rows)
    invalidate_totals(connection, lot_id)
