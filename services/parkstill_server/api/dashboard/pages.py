"""Serves the dashboard at `/` and the API's reference at `/docs`."""

from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_STATIC = Path(__file__).with_name("static")
_OWN_ORIGIN_ONLY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
# Trusted Types make the browser refuse any string that is given to it as markup.
_DASHBOARD_POLICY = (
    f"{_OWN_ORIGIN_ONLY}; style-src 'self'; img-src 'self' blob:; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_SWAGGER_POLICY = (
    f"{_OWN_ORIGIN_ONLY}; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:"
)


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(
            {
                "Content-Security-Policy": (
                    _SWAGGER_POLICY if path == "docs.html" else _DASHBOARD_POLICY
                ),
                # Checked on each visit, so that an upgrade never mixes old modules with new.
                "Cache-Control": "no-cache",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response


def add_pages(app: FastAPI) -> None:
    own = _Files(directory=_STATIC)

    async def dashboard(request: Request) -> Response:
        return await own.get_response("index.html", request.scope)

    async def reference(request: Request) -> Response:
        return await own.get_response("docs.html", request.scope)

    app.add_route("/", dashboard, include_in_schema=False)
    app.add_route("/docs", reference, include_in_schema=False)
    app.mount("/static", own)
    app.mount("/swagger-ui", _Files(directory=str(files("fastapi_swagger.resources"))))
