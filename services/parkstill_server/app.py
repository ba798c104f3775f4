"""Puts the API together."""

from functools import partial
from importlib.metadata import version

from fastapi import FastAPI

from parkstill_server.access import routes as access
from parkstill_server.access import sign_in_routes
from parkstill_server.access.guards import Doorkeeper
from parkstill_server.alerts import routes as alerts
from parkstill_server.backend import Backend
from parkstill_server.cameras import import_routes
from parkstill_server.cameras import routes as cameras
from parkstill_server.dashboard.pages import add_pages
from parkstill_server.feeds import cds_routes
from parkstill_server.feeds import routes as feeds
from parkstill_server.insights import city_routes, lot_routes
from parkstill_server.insights.live import LiveEvents
from parkstill_server.lots import routes as lots
from parkstill_server.monitoring import routes as monitoring
from parkstill_server.occupancy import routes as occupancy
from parkstill_server.occupancy.intake import accept_submissions
from parkstill_server.onboarding import frame_routes
from parkstill_server.onboarding import routes as onboarding
from parkstill_server.releases import routes as releases
from parkstill_server.spaces import routes as spaces
from parkstill_server.web.batching import Batcher
from parkstill_server.web.bodies import BodyLimit
from parkstill_server.web.refusals import REFUSALS, add_refusals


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
    app.state.doorkeeper = Doorkeeper(backend, admin_token)
    app.state.intake = Batcher(partial(accept_submissions, backend))
    app.state.live = LiveEvents(backend)
    # Routes are tried in order, so the busiest come first.
    for subject in (occupancy, cameras, onboarding, releases, lots, access, monitoring):
        app.include_router(subject.router)
    for subject in (spaces, city_routes, lot_routes, feeds, cds_routes, alerts, import_routes):
        app.include_router(subject.router)
    app.include_router(frame_routes.router)
    app.include_router(sign_in_routes.router)
    add_pages(app)
    app.add_middleware(BodyLimit)
    add_refusals(app)
    return app
