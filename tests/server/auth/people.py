"""Callers of every role, and the app's routes with their paths filled in."""

import re

from fastapi.routing import APIRoute, iter_route_contexts
from fastapi.testclient import TestClient

from parkstill_server.auth.sign_ins import CSRF_HEADER
from tests.servers import bearer

PASSWORD = "a password for tests"


def add_person(api, name, role="operator", lots=None):
    new = {"id": name, "role": role, "lots": lots, "password": PASSWORD}
    return api.call("POST", "accounts", json=new)


def key_of(api, name):
    """Gives the headers of a new key of that account."""
    given = {"account": name, "password": PASSWORD}
    return bearer(api.call("POST", "sign-in/key", json=given)["token"])


def person(api, name, role="operator", lots=None):
    add_person(api, name, role, lots)
    return key_of(api, name)


def browser(api, address="192.0.2.1", **options):
    """A client of the same app, with no token. The address is only what the app is told."""
    return TestClient(api.http.app, client=(address, 1), **options)


def signed_in_as(api, name, password=PASSWORD):
    http = browser(api)
    answer = http.post("/v1/sign-in", json={"account": name, "password": password})
    assert answer.status_code == 201, answer.text
    http.headers[CSRF_HEADER] = answer.json()["csrf_token"]
    return http


def routes_of(app):
    """Gives each route of the API by a name like `GET /v1/lots/{lot_id}`."""
    routes = (context.original_route for context in iter_route_contexts(app.routes))
    return {
        f"{method} {route.path}": route
        for route in routes
        if isinstance(route, APIRoute)
        for method in route.methods
    }


def call(api, name, headers, lot="x", camera="x", other=1, **options):
    """Calls a route by its name. `other` is any other id in its path."""
    method, path = name.replace("{lot_id}", lot).replace("{camera_id}", camera).split()
    needed = {"/v1/events": {"seconds": 0}, "/v1/near": {"latitude": 43.72, "longitude": 10.42}}
    params = needed.get(path, {}) | options.pop("params", {})
    path = re.sub(r"{[\w:]+}", str(other), path)
    return api.http.request(method, path, headers=headers, params=params, **options)
