"""Serves the dashboard at `/`, the API's reference at `/docs`, and the pages for drivers."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from parkstill_server.base.settings import Settings

_STATIC = Path(__file__).with_name("static")
_OWN_ORIGIN_ONLY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'"
)
_NEVER_FRAMED = "frame-ancestors 'none'"
_SWAGGER_POLICY = (
    f"{_OWN_ORIGIN_ONLY}; {_NEVER_FRAMED}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:"
)


class _Files(StaticFiles):
    def __init__(self, directory: object, policy: str) -> None:
        super().__init__(directory=str(directory))
        self._policy = policy

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(
            {
                "Content-Security-Policy": self._policy,
                # Checked on each visit, so that an upgrade never mixes old modules with new.
                "Cache-Control": "no-cache",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response


def add_pages(app: FastAPI, settings: Settings) -> None:
    # Any site may frame the pages for drivers, which send no cookie and can change nothing.
    public_policy = _page_policy(settings.tile_url)
    policy = f"{public_policy}; {_NEVER_FRAMED}"
    site = {
        "name": settings.city_name,
        "tile_url": settings.tile_url,
        "tile_credit": settings.tile_credit,
    }

    async def site_settings(_request: Request) -> Response:
        return JSONResponse(site, headers={"Cache-Control": "no-cache"})

    async def description(_request: Request) -> Response:
        return JSONResponse(app.openapi())

    for path, endpoint in {
        "/": _page("index.html", policy),
        "/docs": _page("docs.html", _SWAGGER_POLICY),
        "/openapi.json": description,
        "/parking": _page("public/parking.html", public_policy),
        "/widget": _page("public/widget.html", public_policy),
        "/sign": _page("public/sign.html", public_policy),
        "/site.json": site_settings,
    }.items():
        app.add_route(path, endpoint, include_in_schema=False)
    app.mount("/static", _Files(_STATIC, policy))
    app.mount("/swagger-ui", _Files(files("fastapi_swagger.resources"), policy))
    app.mount("/leaflet", _Files(files("js_lib_leaflet") / "static" / "js_lib_leaflet", policy))


def _page(file: str, policy: str) -> Callable[[Request], Awaitable[Response]]:
    own = _Files(_STATIC, policy)

    async def page(request: Request) -> Response:
        return await own.get_response(file, request.scope)

    return page


def _page_policy(tile_url: str | None) -> str:
    """Builds the policy of our own pages, which reach no other site but for map tiles.

    Trusted Types make the browser refuse any string that is given to it as markup. The default
    policy, in `map/markup_policy.js`, passes the one fixed string that Leaflet needs.
    """
    images = "'self' blob:"
    if tile_url:
        address = urlsplit(tile_url.replace("{s}", "*"))
        # Leaflet cancels a tile by giving it an empty picture as a data: address.
        images += f" data: {address.scheme}://{address.netloc}"
    return (
        f"{_OWN_ORIGIN_ONLY}; style-src 'self'; img-src {images}; "
        "require-trusted-types-for 'script'; trusted-types default xlsx"
    )
