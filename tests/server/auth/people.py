"""Callers of every role, and the app's routes with their paths filled in."""

import re

from fastapi.routing import APIRoute, iter_route_contexts
from sqlalchemy import insert

from parkstill_server.auth.tables import accounts, personal_keys
from parkstill_server.auth.tokens import digest_of
from tests.servers import bearer


def person(api, name, role, lots=None):
    """Adds an account, and gives the headers of its key."""
    with api.http.app.state.backend.database.write() as connection:
        row = insert(accounts).values(id=name, role=role, lots=lots, created_at=0)
        pk = connection.scalar(row.returning(accounts.c.pk))
        key = {"digest": digest_of(name), "id": "k", "created_at": 0, "expires_at": 2**50}
        connection.execute(insert(personal_keys).values(account_pk=pk, **key))
    return bearer(name)


def routes_of(app):
    """Gives each route of the API by a name like `GET /v1/lots/{lot_id}`."""
    routes = (context.original_route for context in iter_route_contexts(app.routes))
    return {
        f"{method} {route.path}": route
        for route in routes
        if isinstance(route, APIRoute)
        for method in route.methods
    }


def call(api, name, headers, lot="x", camera="x", **options):
    """Calls a route by its name. Any other id in its path is 1."""
    method, path = name.replace("{lot_id}", lot).replace("{camera_id}", camera).split()
    needed = {"/v1/events": {"seconds": 0}, "/v1/near": {"latitude": 43.72, "longitude": 10.42}}
    params = needed.get(path, {}) | options.pop("params", {})
    path = re.sub(r"{[\w:]+}", "1", path)
    return api.http.request(method, path, headers=headers, params=params, **options)
