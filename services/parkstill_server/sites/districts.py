"""Districts. A district is a name that some lots share, and lasts while one of them has it."""

from typing import TypedDict

from sqlalchemy import Connection, func, select, update

from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import example
from parkstill_server.sites.lots import LotFilter
from parkstill_server.sites.tables import lots


@example(name="Centre", lots=15)
class District(TypedDict):
    name: str
    lots: int


def list_districts(connection: Connection, visible: LotFilter) -> list[District]:
    query = select(lots.c.district, func.count()).group_by(lots.c.district)
    rows = connection.execute(query.where(lots.c.district.is_not(None), visible.on(lots.c.id)))
    found = [District(name=name, lots=count) for name, count in rows]
    return sorted(found, key=lambda district: district["name"].casefold())


def rename_district(connection: Connection, old: str, new: str) -> list[str]:
    """Renames a district, and returns its lots. Given another's name, it joins that one."""
    spelt = {d["name"].casefold(): d["name"] for d in list_districts(connection, LotFilter())}
    if old.casefold() not in spelt:
        raise NotFoundError(f"there is no district {old!r}")
    both = [spelt.get(name.casefold(), name) for name in (old, new)]
    renaming = update(lots).where(lots.c.district.in_(both)).values(district=new)
    return list(connection.scalars(renaming.returning(lots.c.id)))
