"""The server's settings, read from `PARKSTILL_*` variables."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    HttpUrl,
    RedisDsn,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from parkstill_core.errors import InputError, first_problem
from parkstill_learning.names import STUDENTS
from parkstill_server.base.notifiers import open_notifier
from parkstill_server.base.provider_settings import Grants, Issuer


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PARKSTILL_", env_ignore_empty=True)

    data_dir: Path = Path("parkstill-data")
    admin_token: SecretStr | None = None
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    storage_url: str | None = None

    teacher: str = "default"
    backbone_dir: Path | None = None
    student: str = "default"
    untrained_student: bool = False
    quiet_seconds: float = Field(default=120, ge=0)

    max_backlog: int = Field(default=2000, ge=1)
    min_free_mb: int = Field(default=200, ge=0)
    requests_per_minute: int = Field(default=30_000, ge=1)

    frame_days_after_live: float = Field(default=30, ge=0)
    frame_days: float = Field(default=60, gt=0)
    crop_days: float = Field(default=30, gt=0)
    report_days: float = Field(default=90, ge=2)
    stay_days: float = Field(default=800, ge=2, le=36_500)
    audit_days: float = Field(default=730, ge=1, le=36_500)

    oidc_issuer: Issuer | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_groups: Annotated[Grants, NoDecode] = {}
    oidc_groups_claim: str = "groups"
    oidc_scopes: str = "openid profile email"

    webhook_url: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    alert_channels: Annotated[dict[str, SecretStr], NoDecode] = {}
    public_url: str | None = None

    city_name: str = "Parkstill"
    tile_url: str | None = None
    tile_credit: str = ""

    lease_seconds: float = Field(default=30, gt=0)
    log_format: Literal["auto", "json", "text"] = "auto"

    @field_validator("data_dir")
    @classmethod
    def _is_folder(cls, path: Path) -> Path:
        if path.is_file():
            raise ValueError(f"{path} is a file, not a folder")
        return path

    @field_validator("broker_url")
    @classmethod
    def _is_redis_address(cls, url: SecretStr | None) -> SecretStr | None:
        # Celery takes any text, and reads one with no scheme as another kind of broker.
        if url is None:
            return None
        # Celery also takes a misspelt value, to mean that no certificate is checked.
        for value in re.findall(r"[?&]ssl_cert_reqs=([^&]*)", url.get_secret_value()):
            if value not in ("required", "CERT_REQUIRED", "none", "CERT_NONE"):
                raise ValueError("ssl_cert_reqs is required or none")
        with suppress(ValidationError):
            if re.fullmatch(r"/?\d*", RedisDsn(url.get_secret_value()).path or ""):
                return url
        raise ValueError("write it like redis://:password@host:6379/0")

    @field_validator("storage_url")
    @classmethod
    def _is_folder_or_bucket(cls, url: str | None) -> str | None:
        if url and "://" in url and not url.startswith(("s3://", "file://")):
            raise ValueError("give a folder, or write it like s3://bucket/prefix")
        return url

    @field_validator("student")
    @classmethod
    def _is_known_student(cls, name: str) -> str:
        if name not in STUDENTS:
            raise ValueError(f"choose one of {', '.join(STUDENTS)}")
        return name

    @field_validator("webhook_url")
    @classmethod
    def _is_web_address(cls, url: SecretStr | None) -> SecretStr | None:
        return url and SecretStr(str(HttpUrl(url.get_secret_value())))

    @field_validator("tile_url")
    @classmethod
    def _is_tile_template(cls, url: str | None) -> str | None:
        if url is None:
            return None
        # The host goes into the pages' policy, and Leaflet fails on a name that it cannot fill.
        names = set(re.findall(r"{(.*?)}", url.replace("{-y}", "{y}"))) - {"s", "r"}
        if names != {"z", "x", "y"} or not re.match(r"https?://({s}\.)?[\w.-]+(:\d+)?/", url, re.A):
            raise ValueError("write it like https://tiles.example.org/{z}/{x}/{y}.png")
        return url

    @field_validator("public_url")
    @classmethod
    def _is_own_address(cls, url: str | None) -> str | None:
        return url and str(HttpUrl(url)).rstrip("/")

    @field_validator("alert_channels", mode="before")
    @classmethod
    def _are_named_addresses(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        channels: dict[str, str] = {}
        for entry in given.split():
            name, _, address = entry.partition("=")
            if not (address and re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.A)):
                raise ValueError("write each as NAME=ADDRESS, with spaces between them")
            if name in channels:
                raise ValueError(f"{name} is named twice")
            try:
                open_notifier(address)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
            channels[name] = address
        return channels

    @model_validator(mode="after")
    def _has_whole_provider(self) -> Self:
        needed = (self.oidc_issuer, self.oidc_client_id, self.oidc_groups)
        if any(needed) and not all(needed):
            raise ValueError("a provider needs PARKSTILL_OIDC_ISSUER, _CLIENT_ID and _GROUPS")
        return self

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Reads the environment's settings, overridden by the flags that were given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            raise InputError(f"setting {first_problem(error)}") from error
