"""The physical spaces that a lot has now, and which camera sees each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from parkstill_core.errors import InputError
from parkstill_server.occupancy.entries import Positions
from parkstill_server.occupancy.space_rules import SpaceRules, space_name
from parkstill_server.sites.layouts import LayoutCache


class LotCamera(NamedTuple):
    pk: int
    id: str
    version: int
    capacity: int


@dataclass
class LotSpaces:
    """A lot's cameras and physical spaces.

    It may have to read a layout, so use it while `connection` is open.
    """

    connection: Connection
    layouts: LayoutCache
    lot_id: str
    cameras: Sequence[LotCamera]
    rules: SpaceRules

    def positions(self, camera: LotCamera, version: int | None = None) -> Positions:
        return self.layouts.positions(self.connection, camera.pk, version or camera.version)

    @property
    def places(self) -> dict[str, int]:
        """Each physical space's number, by its name."""
        return self._numbering[0]

    def columns(self, camera: LotCamera) -> NDArray[np.intp]:
        """Returns the number of each of the camera's spaces."""
        return self._numbering[1][camera.pk]

    def physical(self, names: Sequence[str]) -> list[str]:
        """Returns the physical space of each name that an operator gave."""
        places = list(map(self.rules.physical, names))
        for name, place in zip(names, places, strict=True):
            if place not in self.places:
                raise InputError(
                    f"lot {self.lot_id!r} has no space {name[:130]!r}: write it as camera:space_id"
                )
        return places

    @cached_property
    def _numbering(self) -> tuple[dict[str, int], dict[int, NDArray[np.intp]]]:
        places: dict[str, int] = {}
        columns = {
            camera.pk: number_spaces(camera.id, list(self.positions(camera)), self.rules, places)
            for camera in self.cameras
        }
        return places, columns


def number_spaces(
    camera_id: str, space_ids: Sequence[str], rules: SpaceRules, places: dict[str, int]
) -> NDArray[np.intp]:
    """Returns each space's number in `places`, which gains the physical spaces that it lacks."""
    prefix, physical, number = space_name(camera_id, ""), rules.same_as.get, places.setdefault
    names = [prefix + space_id for space_id in space_ids]
    return np.array([number(physical(name, name), len(places)) for name in names], np.intp)
