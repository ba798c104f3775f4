"""The agent's settings: `PARKSTILL_*` environment variables, which flags override."""

import os
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote

from pydantic import Field, HttpUrl, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from parkstill_core.errors import InputError, first_problem
from parkstill_edge.identity import lasting_identity, short_hash, store_file, without_password

Seconds = Annotated[float, Field(ge=0, le=86400)]
PASSWORD_MARK = "{password}"
"""Stands in a source for `source_password`, so that the address itself is no secret."""
PATH_SETTINGS = ("source", "verify_source", "layout", "model", "data_dir")


class CameraSettings(BaseSettings):
    """The settings for reading a camera, which are all that the pad detector needs."""

    model_config = SettingsConfigDict(env_prefix="PARKSTILL_", env_ignore_empty=True, frozen=True)

    source: SecretStr | None = None
    source_password: SecretStr | None = None
    source_timeout: float = Field(default=20, gt=0, le=3600)
    frozen_after: Seconds = 300
    verify_source: bool | Path = Field(default=True, union_mode="left_to_right")
    stream_options: dict[str, str] = {}

    @field_validator(*PATH_SETTINGS, mode="before", check_fields=False)
    @classmethod
    def _from_home(cls, value: object) -> object:
        """Expands `~`, which a shell leaves alone in quotes, and which no shell sees in a file."""
        return os.path.expanduser(value) if isinstance(value, str | Path) else value  # noqa: PTH111

    @field_validator("verify_source")
    @classmethod
    def _names_a_file(cls, trust: bool | Path) -> bool | Path:
        if isinstance(trust, Path) and not trust.is_file():
            raise ValueError(f"give true, false or a certificate's file: {trust} is none of them")
        return trust

    @model_validator(mode="after")
    def _has_its_password(self) -> Self:
        if PASSWORD_MARK in self.address:
            raise ValueError(
                f"the source holds {PASSWORD_MARK}: give the camera's password as source_password "
                "in the site's file, or as PARKSTILL_SOURCE_PASSWORD"
            )
        return self

    @property
    def address(self) -> str:
        """The source, with any password in it: never for a log."""
        address = self.source.get_secret_value() if self.source else ""
        if not self.source_password:
            return address
        return address.replace(PASSWORD_MARK, quote(self.source_password.get_secret_value(), ""))

    @classmethod
    def read(cls, **flags: Any) -> Self:
        """Builds the settings from the environment and the flags. A None flag was not given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            raise InputError(first_problem(error)) from None  # The cause would quote secrets.
        except SettingsError as error:
            raise InputError(str(error)) from error


class Settings(CameraSettings):
    server: HttpUrl | None = None
    camera: str = Field(default="", pattern=r"^[^/\x00-\x1f]*$")
    token: SecretStr | None = None
    layout: Path | None = None
    model: Path | None = None
    data_dir: Path | None = None
    interval: Seconds | None = None
    upload_interval: Seconds = 300
    poll: float = Field(default=60, ge=0.05, le=86400)
    once: bool = False
    replay: bool = True
    outbox_mb: float = Field(default=256, gt=0, le=2**20)
    mqtt: SecretStr | None = None
    mqtt_discovery_prefix: str = Field(default="homeassistant", pattern=r"^[^#+]+$")

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        text = token.get_secret_value().strip()
        if not (text and text.isascii() and text.isprintable()):
            raise ValueError("it has characters that no token has")
        return SecretStr(text)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.source is None:
            raise ValueError(
                "give --source (a camera's address, a device, a video or a folder), or --config"
            )
        if self.server is None:
            if self.layout is None:
                raise ValueError(
                    "give --server (in a site's file, server at the top), or --layout to run "
                    "with no server"
                )
        elif self.server.username or self.server.password:
            raise ValueError("--server takes no user or password: set PARKSTILL_TOKEN")
        elif self.layout or self.model:
            raise ValueError("--layout and --model are for running with no --server")
        elif not self.camera:
            raise ValueError("give --camera: this camera's id on the server")
        elif self.token is None:
            raise ValueError("set PARKSTILL_TOKEN to this camera's token")
        return self

    @property
    def identity(self) -> str:
        """A short hash of the camera and its server, which names the agent's store.

        It differs between cameras and servers, so that one's reports never go out as another's.
        With no server the camera's address takes its place, less any password.
        """
        if self.server:
            return short_hash(f"{self.server} {self.camera}")
        identity = short_hash(f"{self.camera} {without_password(self.address)}")
        return lasting_identity(self._folder, identity, self.former_identity)

    @property
    def former_identity(self) -> str:
        """The first release's `identity` for an agent with no server."""
        return short_hash(f"{self.camera} {self.address}")

    @property
    def store_path(self) -> Path:
        return store_file(self._folder, self.identity)

    @property
    def _folder(self) -> Path:
        return self.data_dir or Path.home() / ".local" / "state" / "parkstill-edge"
