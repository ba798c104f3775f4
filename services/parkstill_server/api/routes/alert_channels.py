"""Routes for the email and chat channels that alerts go to."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from parkstill_server.alerts.channels import Channel, address_of, choose_lots, list_channels
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import ADMIN
from parkstill_server.base.errors import ConflictError
from parkstill_server.base.fields import Id
from parkstill_server.base.notifiers import notify

router = APIRouter(prefix="/v1/alert-channels", tags=["Alerts"], dependencies=[ADMIN])


class ChosenLots(BaseModel):
    lots: list[Id] | None = Field(max_length=5000, description="Null for all lots.")


@router.get("")
def channels(backend: BackendDep) -> list[Channel]:
    """Lists the channels in `PARKSTILL_ALERT_CHANNELS`, without their addresses."""
    with backend.database.read() as connection:
        return list_channels(connection, backend.settings)


@router.put("/{channel_id}/lots", status_code=204, summary="Choose an alert channel's lots")
def put_channel_lots(backend: BackendDep, channel_id: Id, chosen: ChosenLots) -> None:
    address_of(backend.settings, channel_id)
    with backend.database.write() as connection:
        choose_lots(connection, channel_id, chosen.lots)


@router.post("/{channel_id}/test", status_code=204, summary="Test an alert channel")
def send_test_message(backend: BackendDep, channel_id: Id) -> None:
    body = f"The channel {channel_id} works. Nothing is wrong."
    if not notify(address_of(backend.settings, channel_id), "Parkstill: a test", body, False):
        raise ConflictError(
            f"channel {channel_id} cannot be reached, or refused the message: "
            "check its address in PARKSTILL_ALERT_CHANNELS"
        )
