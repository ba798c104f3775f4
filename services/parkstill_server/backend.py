"""The settings, database, file store and layout cache that one process holds open."""

from typing import Self

from sqlalchemy.exc import OperationalError

from parkstill_core.errors import ParkstillError
from parkstill_server.base.database import Database
from parkstill_server.base.settings import Settings
from parkstill_server.base.storage import FileStore
from parkstill_server.sites.layouts import LayoutCache


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.store = FileStore(settings)
        self.layouts = LayoutCache()

    @classmethod
    def prepared(cls, settings: Settings) -> Self:
        """Opens a backend, with its folder made and its schema up to date."""
        if not settings.database_url:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        backend = cls(settings)
        try:
            backend.database.migrate()
        except OperationalError as error:
            reason = str(error.orig).splitlines()[0]
            raise ParkstillError(f"cannot open the database: {reason}") from error
        return backend

    def close(self) -> None:
        self.database.engine.dispose()
