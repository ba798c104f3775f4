"""The crops that a live camera sends once an operator has turned its spot checks on."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from parkstill_core.layouts.layout import Layout
from parkstill_core.wire.privacy import BlackoutAreas
from parkstill_core.wire.status import Status

CROP_SIDE = 160
MAX_CROPS_PER_SHEET = 16
MAX_CHECKS_PER_DAY = 96
TRAINING_SHEETS_PER_DAY = 48


class Purpose(StrEnum):
    """What a crop is sent for."""

    CHECK = "check"
    """It measures the student that answered, and never trains that one."""
    TRAINING = "training"
    """It teaches the next student."""


class CropRequest(BaseModel):
    """What the operator has allowed a live camera to send."""

    model_config = ConfigDict(frozen=True)

    seed: str = Field(description="Fixes the random moments, so that a restart adds none.")
    checks_per_day: int = Field(ge=1, le=MAX_CHECKS_PER_DAY)
    for_training: bool = Field(description="Whether crops are being gathered for a new student.")

    def sheets_per_day(self, purpose: Purpose) -> int:
        if purpose is Purpose.CHECK:
            return self.checks_per_day
        return TRAINING_SHEETS_PER_DAY * self.for_training


class CropSheet(BaseModel):
    """Close-ups of a few spaces of one frame, side by side in one picture."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    purpose: Purpose
    taken_at: AwareDatetime = Field(gt=datetime(1970, 1, 2, tzinfo=UTC))
    model_sha256: str = Field(pattern=r"^[0-9a-f]{64}$", description="The student that answered.")
    layout: Layout = Field(description="Where each space lies in the picture.")
    statuses: list[Status] = Field(description="The student's answer for each, in the same order.")
    blackout: BlackoutAreas = Field(default=[], description="What was black in the frame.")
    image: bytes = Field(description="A JPEG, in URL-safe Base64.")

    @model_validator(mode="after")
    def _is_a_row_of_crops(self) -> Self:
        count = len(self.layout.spaces)
        if count > MAX_CROPS_PER_SHEET or self.layout.image_size != (count * CROP_SIDE, CROP_SIDE):
            raise ValueError(
                f"a sheet is a row of up to {MAX_CROPS_PER_SHEET} crops, each of {CROP_SIDE} by "
                f"{CROP_SIDE} pixels"
            )
        if len(self.statuses) != count:
            raise ValueError("each space needs one status")
        return self
