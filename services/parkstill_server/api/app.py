"""Puts the API together."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request

from parkstill_server.api.bodies import BodyLimit
from parkstill_server.api.connections import share_of_files
from parkstill_server.api.dashboard.pages import add_pages
from parkstill_server.api.gate import Gate, authorize
from parkstill_server.api.layout_digests import LayoutDigests
from parkstill_server.api.refusals import REFUSALS, add_refusals
from parkstill_server.api.routes import (
    accounts,
    accuracy,
    agents,
    alert_channels,
    alerts,
    areas,
    audit,
    bundle,
    cameras,
    cds,
    city,
    counts,
    drivers,
    feeds,
    frames,
    imports,
    keys,
    layout_files,
    lot_insights,
    lots,
    monitoring,
    occupancy,
    onboarding,
    own_account,
    privacy,
    proposals,
    provider_sign_in,
    releases,
    sign_in,
    spaces,
    spot_checks,
    study,
)
from parkstill_server.api.sharing import Sharing
from parkstill_server.api.turns import Lanes, ReadTurns
from parkstill_server.api.unknown_input import refuse_unknown_input
from parkstill_server.auth.authenticator import Authenticator
from parkstill_server.backend import Backend
from parkstill_server.base.batching import Batcher
from parkstill_server.insights.live import LiveEvents
from parkstill_server.occupancy.continuity import Continuity
from parkstill_server.occupancy.intake import accept_submissions

# Routes are tried in order, so the busiest come first.
_ROUTES = (
    occupancy,
    agents,
    bundle,
    cameras,
    onboarding,
    releases,
    counts,
    lots,
    keys,
    monitoring,
    spaces,
    city,
    lot_insights,
    areas,
    study,
    drivers,
    feeds,
    cds,
    alerts,
    alert_channels,
    imports,
    layout_files,
    frames,
    privacy,
    proposals,
    spot_checks,
    accuracy,
    sign_in,
    provider_sign_in,
    own_account,
    accounts,
    audit,
)


@asynccontextmanager
async def _lifespan(_app: FastAPI) -> AsyncIterator[None]:
    # Intake shares these threads with all that takes turns. On two cores there would be six.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(32))
    yield


async def _check_call(request: Request) -> None:
    # One dependency, since solving each takes longer than these checks of a report do.
    await authorize(request)
    await refuse_unknown_input(request)


def create_app(backend: Backend, admin_token: str) -> FastAPI:
    app = FastAPI(
        title="Parkstill",
        version=version("parkstill"),
        responses=REFUSALS,
        lifespan=_lifespan,
        dependencies=[Depends(_check_call)],
        # `add_pages` serves the reference. The stock route has no guard, and the stock pages load
        # their scripts from another site.
        openapi_url=None,
    )
    app.state.backend = backend
    app.state.authenticator = Authenticator(backend, admin_token)
    app.state.provider = None
    if backend.settings.oidc_issuer:
        from parkstill_server.auth.provider import Provider  # Its library is slow to import.

        app.state.provider = Provider(backend.settings)
    app.state.intake = Batcher(partial(accept_submissions, backend))
    app.state.continuity = Batcher(Continuity(backend).need_whole)
    app.state.layout_digests = LayoutDigests(backend)
    app.state.live = LiveEvents(
        backend, max_keyless=share_of_files(3 / 8), max_keyed=share_of_files(1 / 8)
    )
    app.state.lanes = Lanes()
    for module in _ROUTES:
        app.include_router(module.router)
    add_pages(app, backend.settings)
    app.add_middleware(Gate, backend)
    app.add_middleware(Sharing, [route for module in _ROUTES for route in module.router.routes])
    app.add_middleware(ReadTurns, app.state.lanes)
    app.add_middleware(BodyLimit)
    add_refusals(app)
    return app
