"""Works out which lot or camera a row means, from an id, a name or both."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from pydantic import TypeAdapter, ValidationError

from parkstill_core.errors import InputError, first_problem
from parkstill_core.text.names import folded
from parkstill_server.base.fields import Id, Name
from parkstill_server.rollout.rows import SheetRow

_CELLS = TypeAdapter(dict[str, Name])
_IDS = TypeAdapter(dict[str, Id])


class Naming(NamedTuple):
    """What a row calls its lot, or its camera."""

    id: str
    """Empty unless the row has a cell for the id alone."""
    label: str
    """An id or a name, whichever there is."""
    name: str
    """Empty unless the row gives a name apart from its label. Only such a name renames."""

    @classmethod
    def of(cls, row: SheetRow, subject: str) -> Self | None:
        own_id, either, name = (row.text(subject + suffix) for suffix in ("_id", "", "_name"))
        if not (label := own_id or either or name):
            return None
        name = (name or either) if own_id else (name if either else "")
        try:
            _IDS.validate_python({f"{subject} id": own_id} if own_id else {})
            _CELLS.validate_python({subject: label, f"{subject} name": name or label})
        except ValidationError as error:
            raise InputError(first_problem(error)) from error
        return cls(own_id, label, name)


class Directory:
    """Finds ids by id or by name, whatever their case and accents."""

    def __init__(self, subject: str, known: Iterable[tuple[str, str]] = ()) -> None:
        self._subject = subject
        self._by_id: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for id_, name in known:
            self.add(id_, name)

    def add(self, id_: str, name: str) -> None:
        self._by_id[id_.lower()].add(id_)
        self._by_name[folded(name)].add(id_)

    def with_id(self, id_: str) -> str | None:
        found = self._by_id[id_.lower()]
        return id_ if id_ in found else self._only(found, id_)

    def called(self, label: str) -> str | None:
        """Finds what has that id or else that name."""
        return self.with_id(label) or self._only(self._by_name[folded(label)], label)

    def _only(self, found: set[str], label: str) -> str | None:
        if len(found) > 1:
            raise InputError(
                f"{label!r} could be {' or '.join(sorted(found)[:3])}: "
                f"say which in a column {self._subject.capitalize()} ID"
            )
        return next(iter(found), None)
