"""The server's API, with one method for each call that the commands and the demo make."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from parkstill_cli.client.access import AccessClient
from parkstill_cli.client.city import CityClient
from parkstill_cli.client.models import (
    Accuracy,
    Address,
    Alert,
    CameraOverview,
    CameraPrivacy,
    Channel,
    Closure,
    Erased,
    Forecast,
    History,
    ImportPlan,
    IssuedToken,
    LayoutVersion,
    ListedCamera,
    Lot,
    Moved,
    Occupancy,
    Proposal,
    Reader,
    Release,
    SharedSpace,
    SpaceStatus,
    SpotCheckState,
    Waiting,
    decode,
)
from parkstill_cli.client.transport import Transport
from parkstill_core.errors import ParkstillError
from parkstill_server.auth.admin_token import read_admin_token

if TYPE_CHECKING:
    from parkstill_core.layouts.layout import Layout


class ApiClient:
    """Calls one server. Times are passed as the user wrote them, for the server to read."""

    def __init__(self, server: str, token: str) -> None:
        self._http = Transport(server, token)
        self.server = self._http.server
        self.city = CityClient(self._http)
        self.access = AccessClient(self._http)

    # Lots

    def save_lot(
        self,
        lot: str,
        name: str,
        timezone: str,
        latitude: float | None = None,
        longitude: float | None = None,
    ) -> None:
        body = {"name": name, "timezone": timezone, "latitude": latitude, "longitude": longitude}
        self._http.json("PUT", "lots", lot, body=body)

    def change_lot(self, lot: str, details: dict[str, object]) -> None:
        """Changes the given details of a lot, and leaves the others."""
        self._http.json("PUT", "lots", lot, body=self._http.json("GET", "lots", lot) | details)

    def lots(self) -> list[Lot]:
        return decode(list[Lot], self._http.all_pages("lots"))

    def lot(self, lot: str) -> Lot:
        return decode(Lot, self._http.json("GET", "lots", lot))

    def set_published(self, lot: str, published: bool, allow_unchecked: bool = False) -> None:
        body = {"published": published, "allow_unchecked": allow_unchecked}
        self._http.json("PUT", "lots", lot, "published", body=body)

    def delete_lot(self, lot: str, with_cameras: bool) -> None:
        self._http.json("DELETE", "lots", lot, with_cameras=with_cameras)

    def preview_import(self, rows: list[dict[str, object]], timezone: str | None) -> ImportPlan:
        body = {"rows": rows, "timezone": timezone}
        return decode(ImportPlan, self._http.json("POST", "imports", "preview", body=body))

    def import_rows(
        self, rows: list[dict[str, object]], timezone: str | None, new_tokens: list[str]
    ) -> ImportPlan:
        body = {"rows": rows, "timezone": timezone, "new_tokens": new_tokens}
        return decode(ImportPlan, self._http.json("POST", "imports", body=body))

    def occupancy(self, lot: str) -> Occupancy:
        return decode(Occupancy, self._http.json("GET", "lots", lot, "occupancy"))

    def history(self, lot: str, start: str | None, end: str | None, step: str) -> History:
        history = self._http.json("GET", "lots", lot, "history", start=start, end=end, step=step)
        return decode(History, history)

    def forecast(self, lot: str, start: str | None, hours: float) -> Forecast:
        query: dict[str, Any] = {"from": start, "hours": hours}
        return decode(Forecast, self._http.json("GET", "lots", lot, "forecast", **query))

    def addresses(self, lot: str) -> list[Address]:
        return decode(list[Address], self._http.json("GET", "lots", lot, "addresses"))

    def export_table(
        self, lot: str, table: str, start: str | None, end: str | None, step: str | None
    ) -> bytes:
        """Fetches one of a lot's tables as CSV."""
        return self._http.csv("lots", lot, table, start=start, end=end, step=step)

    # Spaces

    def spaces(self, lot: str) -> list[SpaceStatus]:
        return decode(list[SpaceStatus], self._http.json("GET", "lots", lot, "spaces"))

    def update_spaces(
        self,
        lot: str,
        spaces: list[str],
        kind: str | None,
        latitude: float | None,
        longitude: float | None,
    ) -> None:
        """Sets the spaces' kind or coordinates. What is None stays as it is."""
        values = {"kind": kind, "latitude": latitude, "longitude": longitude}
        given = {name: value for name, value in values.items() if value is not None}
        self._http.json("PATCH", "lots", lot, "spaces", body={"spaces": spaces, **given})

    def share_spaces(
        self, lot: str, spaces: list[str] | None, cameras: list[str] | None
    ) -> list[SharedSpace]:
        body = {"spaces": spaces or None, "cameras": cameras or None}
        return decode(list[SharedSpace], self._http.json("POST", "lots", lot, "shared", body=body))

    def unshare_space(self, lot: str, space: str) -> None:
        self._http.json("DELETE", "lots", lot, "shared", space=space)

    # Closures

    def add_closure(
        self,
        lot: str,
        spaces: list[str] | None,
        start: str | None,
        end: str | None,
        reason: str | None,
    ) -> Closure:
        body = {"spaces": spaces or None, "start": start, "end": end, "reason": reason}
        return decode(Closure, self._http.json("POST", "lots", lot, "closures", body=body))

    def closures(self, lot: str) -> list[Closure]:
        return decode(list[Closure], self._http.all_pages("lots", lot, "closures"))

    def end_closure(self, lot: str, closure: int, at: str | None) -> Closure:
        ended = self._http.json("PATCH", "lots", lot, "closures", str(closure), body={"end": at})
        return decode(Closure, ended)

    def correct_closure(
        self, lot: str, closure: int, start: str, end: str | None, reason: str | None
    ) -> Closure:
        body = {"start": start, "end": end, "reason": reason}
        corrected = self._http.json("PUT", "lots", lot, "closures", str(closure), body=body)
        return decode(Closure, corrected)

    def delete_closure(self, lot: str, closure: int) -> None:
        self._http.json("DELETE", "lots", lot, "closures", str(closure))

    # Cameras

    def add_camera(self, camera: str, lot: str, days: int, name: str | None = None) -> IssuedToken:
        body = {"id": camera, "lot": lot, "days": days, "name": name}
        return decode(IssuedToken, self._http.json("POST", "cameras", body=body))

    def cameras(
        self, lot: str | None = None, problem: str | None = None, started: bool | None = None
    ) -> list[ListedCamera]:
        found = self._http.all_pages("cameras", lot=lot, problem=problem, started=started)
        return decode(list[ListedCamera], found)

    def waiting(self, camera: str) -> Waiting:
        return decode(Waiting, self._http.json("GET", "cameras", camera, "waiting"))

    def rename_camera(self, camera: str, name: str | None) -> None:
        self._http.json("PATCH", "cameras", camera, body={"name": name})

    def move_camera(self, camera: str, lot: str, with_history: bool) -> Moved:
        body = {"lot": lot, "with_history": with_history}
        return decode(Moved, self._http.json("PUT", "cameras", camera, "lot", body=body))

    def camera(self, camera: str) -> CameraOverview:
        return decode(CameraOverview, self._http.json("GET", "cameras", camera))

    def match_layout(self, camera: str, layout: Layout) -> tuple[Layout, list[str]]:
        """Returns the layout under the ids that the camera has at its places, and what to tell."""
        body = layout.model_dump()
        matched = self._http.json("POST", "layouts", "convert", body=body, camera=camera)
        return layout.model_validate(matched), matched["notes"]

    def set_layout(self, camera: str, layout: Layout, new_view: bool = False) -> LayoutVersion:
        body = layout.model_dump()
        saved = self._http.json("PUT", "cameras", camera, "layout", body=body, new_view=new_view)
        return decode(LayoutVersion, saved)

    def layout(self, camera: str) -> Layout:
        from parkstill_core.layouts.layout import Layout

        return decode(Layout, self._http.json("GET", "cameras", camera, "layout"))

    def proposal(self, camera: str) -> Proposal:
        return decode(Proposal, self._http.json("GET", "cameras", camera, "proposal"))

    def accept_proposal(self, camera: str, layout: Layout) -> LayoutVersion:
        body = {"layout": layout.model_dump()}
        saved = self._http.json("POST", "cameras", camera, "proposal", "accept", body=body)
        return decode(LayoutVersion, saved)

    def restart_finding(self, camera: str) -> None:
        self._http.json("POST", "cameras", camera, "proposal", "restart")

    def set_ignored_areas(self, camera: str, areas: list[list[tuple[float, float]]]) -> None:
        body = {"areas": areas}
        self._http.json("PUT", "cameras", camera, "proposal", "ignored-areas", body=body)

    def privacy(self, camera: str) -> CameraPrivacy:
        return decode(CameraPrivacy, self._http.json("GET", "cameras", camera, "privacy"))

    def set_blackout(self, camera: str, areas: list[list[tuple[float, float]]]) -> CameraPrivacy:
        answer = self._http.json("PUT", "cameras", camera, "blackout", body={"areas": areas})
        return decode(CameraPrivacy, answer)

    def erase_frames(self, camera: str, start: str, end: str) -> Erased:
        answer = self._http.json("DELETE", "cameras", camera, "frames", start=start, end=end)
        return decode(Erased, answer)

    def mask_frames(self, camera: str) -> CameraPrivacy:
        return decode(CameraPrivacy, self._http.json("POST", "cameras", camera, "frames", "mask"))

    def ask_for_picture(self, camera: str) -> None:
        self._http.json("POST", "cameras", camera, "picture-request")

    def frame_image(self, camera: str, frame: int) -> bytes:
        return self._http.file("image/jpeg", "cameras", camera, "frames", str(frame), "image")

    def set_onboarding_days(self, camera: str, days: int) -> None:
        self._http.json("PATCH", "cameras", camera, body={"days": days})

    def reopen_onboarding(self, camera: str) -> None:
        self._http.json("POST", "cameras", camera, "reopen")

    def retrain(self, camera: str) -> None:
        self._http.json("POST", "cameras", camera, "retrain")

    def retry_jobs(self, camera: str) -> None:
        self._http.json("POST", "cameras", camera, "retry")

    def releases(self, camera: str) -> list[Release]:
        return decode(list[Release], self._http.json("GET", "cameras", camera, "releases"))

    def use_release(self, camera: str, number: int) -> None:
        self._http.json("PUT", "cameras", camera, "release", body={"number": number})

    def delete_camera(self, camera: str) -> None:
        self._http.json("DELETE", "cameras", camera)

    # Alerts

    def open_alerts(self) -> list[Alert]:
        return decode(list[Alert], self._http.all_pages("alerts", open=True))

    def acknowledge_alert(self, alert: int, acknowledged: bool) -> None:
        body = {"acknowledged": acknowledged}
        self._http.json("PUT", "alerts", str(alert), "acknowledged", body=body)

    def channels(self) -> list[Channel]:
        return decode(list[Channel], self._http.json("GET", "alert-channels"))

    def choose_channel_lots(self, channel: str, lots: list[str] | None) -> None:
        self._http.json("PUT", "alert-channels", channel, "lots", body={"lots": lots})

    def test_channel(self, channel: str) -> None:
        self._http.json("POST", "alert-channels", channel, "test")

    def alerts(self, limit: int) -> list[Alert]:
        return decode(list[Alert], self._http.json("GET", "alerts", limit=limit))

    # Spot checks

    def spot_checks(self, camera: str) -> SpotCheckState:
        return decode(SpotCheckState, self._http.json("GET", "cameras", camera, "spot-checks"))

    def turn_spot_checks_on(self, camera: str, per_day: int, retrain: bool) -> SpotCheckState:
        body = {"per_day": per_day, "retrain": retrain}
        state = self._http.json("PUT", "cameras", camera, "spot-checks", body=body)
        return decode(SpotCheckState, state)

    def turn_spot_checks_off(self, camera: str) -> None:
        self._http.json("DELETE", "cameras", camera, "spot-checks")

    def accuracy(
        self, lot: str | None, camera: str | None, first: str | None, last: str | None
    ) -> Accuracy:
        """Fetches the accuracy of a lot, a camera or, with neither, the city, in those months."""
        path = _accuracy_path(lot, camera)
        return decode(Accuracy, self._http.json("GET", *path, first_month=first, last_month=last))

    def export_accuracy(
        self, lot: str | None, camera: str | None, first: str | None, last: str | None
    ) -> bytes:
        return self._http.csv(*_accuracy_path(lot, camera), first_month=first, last_month=last)

    # Tokens

    def issue_camera_token(self, camera: str) -> IssuedToken:
        return decode(IssuedToken, self._http.json("POST", "cameras", camera, "token"))

    def revoke_camera_token(self, camera: str) -> None:
        self._http.json("DELETE", "cameras", camera, "token")

    def add_reader(
        self, reader: str, lots: list[str] | None = None, days: float | None = None
    ) -> IssuedToken:
        body = {"id": reader, "lots": lots or None, "expires_in_days": days}
        return decode(IssuedToken, self._http.json("POST", "readers", body=body))

    def readers(self) -> list[Reader]:
        return decode(list[Reader], self._http.all_pages("readers"))

    def delete_reader(self, reader: str) -> None:
        self._http.json("DELETE", "readers", reader)


def _accuracy_path(lot: str | None, camera: str | None) -> list[str]:
    return [*(("cameras", camera) if camera else ("lots", lot) if lot else ()), "accuracy"]


def connect(server: str, token: str | None, data_dir: Path | None) -> ApiClient:
    """Makes a client with `token` or, with none, the admin token in the data folder."""
    folder = data_dir or Path("parkstill-data")
    token = token or read_admin_token(folder)
    if not token:
        raise ParkstillError(
            f"no admin token in {folder}: give the server's --data-dir, "
            "or set PARKSTILL_ADMIN_TOKEN or, to your own key or a reader's, PARKSTILL_KEY"
        )
    return ApiClient(server, token)
