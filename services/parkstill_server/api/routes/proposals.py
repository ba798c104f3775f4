"""Routes for the spaces that the server finds: a camera's proposal, and the editor's searches."""

from typing import Annotated

from fastapi import APIRouter, Path, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from parkstill_core.layouts.layout import Area, Layout
from parkstill_server.api.bodies import documented_body
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import NOT_RECORDED, OPERATOR, OwnCamera
from parkstill_server.api.routes.cameras import LayoutVersion
from parkstill_server.api.turns import LanesDep
from parkstill_server.finding.adoption import accept, set_ignored_areas
from parkstill_server.finding.proposals import ProposalView, view_proposal
from parkstill_server.finding.reaiming import start_again
from parkstill_server.finding.searches import Merged, Search, get_search, merge, request_search

router = APIRouter(
    prefix="/v1/cameras/{camera_id}", tags=["Finding spaces"], dependencies=[OPERATOR]
)

SearchId = Annotated[str, Path(pattern="^[0-9a-z]{1,16}$")]


class Acceptance(BaseModel):
    layout: Layout | None = Field(
        default=None,
        description="The spaces as they were shown, with any informal places to count. "
        "By default, the proposal's spaces as they are now.",
    )


class IgnoredAreas(BaseModel):
    areas: list[Area] = Field(
        max_length=100, description="Polygons, in shares of the picture's width and height."
    )


class Drawing(BaseModel):
    layout: Layout | None = None
    moved: bool = Field(default=False, description="It was drawn before the camera moved.")


@router.get("/proposal")
def proposal(backend: BackendDep, camera: OwnCamera) -> ProposalView:
    """Returns the spaces found so far. Nothing more is found once an operator has saved some."""
    with backend.database.read() as connection:
        return view_proposal(connection, camera)


@router.post("/proposal/accept", summary="Accept found spaces")
def accept_proposal(
    backend: BackendDep, camera: OwnCamera, acceptance: Acceptance | None = None
) -> LayoutVersion:
    """Makes the proposal the camera's layout, unless an operator has saved one already."""
    version, layout = accept(backend, camera, acceptance.layout if acceptance else None)
    return LayoutVersion(version=version, spaces=len(layout.spaces))


@router.post("/proposal/restart", status_code=204, summary="Start finding spaces again")
def restart(backend: BackendDep, camera: OwnCamera) -> None:
    """Erases the frames so far of a camera with no layout, and the spaces found in them.

    This is for one that has been aimed elsewhere. Its ignored areas go too.
    """
    with backend.database.write() as connection:
        start_again(connection, camera.pk)


@router.put("/proposal/ignored-areas", status_code=204, summary="Set ignored areas")
def put_ignored_areas(backend: BackendDep, camera: OwnCamera, ignored: IgnoredAreas) -> None:
    """Sets the parts of the picture that are not the lot. No space is proposed there."""
    set_ignored_areas(backend, camera.pk, ignored.areas)


@router.post(
    "/searches",
    status_code=202,
    openapi_extra=documented_body("image/jpeg", "image/png", required=False),
    summary="Search for spaces",
)
async def start_search(
    backend: BackendDep, lanes: LanesDep, request: Request, camera: OwnCamera
) -> Search:
    """Looks for spaces in the stored frames, or in the picture that is sent as the body.

    The picture is deleted once it has been looked at.
    """
    picture = await request.body()
    async with lanes.large_pictures.turn("the admin"):
        return await run_in_threadpool(request_search, backend, camera, picture)


@router.get("/searches/{search_id}")
def search(backend: BackendDep, camera: OwnCamera, search_id: SearchId) -> Search:
    with backend.database.read() as connection:
        return get_search(connection, camera, search_id)


@router.post("/searches/{search_id}/merge", dependencies=[NOT_RECORDED])
def merge_search(
    backend: BackendDep, camera: OwnCamera, search_id: SearchId, drawing: Drawing
) -> Merged:
    """Returns the drawing with the spaces that it lacks, or in the new view. Stores nothing."""
    with backend.database.read() as connection:
        return merge(connection, camera, search_id, drawing.layout, drawing.moved)
