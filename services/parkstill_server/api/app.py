"""Puts the API together."""

from functools import partial
from importlib.metadata import version

from fastapi import FastAPI

from parkstill_server.api.bodies import BodyLimit
from parkstill_server.api.dashboard.pages import add_pages
from parkstill_server.api.layout_digests import LayoutDigests
from parkstill_server.api.refusals import REFUSALS, add_refusals
from parkstill_server.api.routes import (
    agents,
    alerts,
    cameras,
    cds,
    city,
    feeds,
    frames,
    keys,
    layout_files,
    lot_insights,
    lots,
    monitoring,
    occupancy,
    onboarding,
    releases,
    sign_in,
    spaces,
)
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
    cameras,
    onboarding,
    releases,
    lots,
    keys,
    monitoring,
    spaces,
    city,
    lot_insights,
    feeds,
    cds,
    alerts,
    layout_files,
    frames,
    sign_in,
)


def create_app(backend: Backend, admin_token: str) -> FastAPI:
    app = FastAPI(
        title="Parkstill",
        version=version("parkstill"),
        responses=REFUSALS,
        # The stock pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
    )
    app.state.backend = backend
    app.state.authenticator = Authenticator(backend, admin_token)
    app.state.intake = Batcher(partial(accept_submissions, backend))
    app.state.continuity = Batcher(Continuity(backend).need_whole)
    app.state.layout_digests = LayoutDigests(backend)
    app.state.live = LiveEvents(backend)
    for module in _ROUTES:
        app.include_router(module.router)
    add_pages(app)
    app.add_middleware(BodyLimit)
    add_refusals(app)
    return app
