"""Runs the API, with its jobs or their scheduler beside it."""

import gc
import os
import signal
import socket
import sys
from contextlib import ExitStack

import structlog
import uvicorn
from fastapi import FastAPI

from parkstill_core.errors import ParkstillError
from parkstill_server.api.addresses import BehindOneProxy
from parkstill_server.api.app import create_app
from parkstill_server.api.connections import LimitedConnection, raise_file_limit
from parkstill_server.auth.admin_token import FILE_NAME, create_admin_token, read_admin_token
from parkstill_server.backend import Backend
from parkstill_server.base.logs import configure_logs
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.embedded import embedded_workers


def serve(settings: Settings, host: str, port: int, processes: int, jobs: bool) -> None:
    _try_address(host, port)
    raise_file_limit()
    configure_logs(settings)
    log = structlog.get_logger()
    backend = Backend.prepared(settings)
    if settings.admin_token is None:
        if read_admin_token(settings.data_dir) is None:
            create_admin_token(settings.data_dir)
        log.info("the admin token is in a file", path=str(settings.data_dir / FILE_NAME))
    # uvicorn's processes build their own apps, from the environment.
    os.environ["PARKSTILL_DATA_DIR"] = str(settings.data_dir)
    # uvicorn raises the signal again once it has stopped, which must unwind the stack below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        stack.callback(backend.close)
        if jobs and settings.broker_url:
            from parkstill_server.jobs.broker import scheduling

            stack.enter_context(scheduling(backend))
        elif jobs:
            stack.enter_context(embedded_workers(settings))
        log.info("serving", address=f"http://{host}:{port}")
        uvicorn.run(
            f"{__name__}:{app_from_environment.__name__}",
            factory=True,
            host=host,
            port=port,
            workers=processes,
            http=LimitedConnection,
            ws="none",
            proxy_headers=not _trusts_any_proxy(),
            log_config=None,
            access_log=False,
            server_header=False,
            # Longer than an agent's usual interval, so that it keeps one connection.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=10,
        )


def _try_address(host: str, port: int) -> None:
    """Raises if the address cannot be listened on.

    uvicorn binds last, by when a second server would have made a folder and taken jobs.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise ParkstillError(
            f"cannot listen: {error.strerror}: give another --port or --host"
        ) from error


def _trusts_any_proxy() -> bool:
    return os.environ.get("FORWARDED_ALLOW_IPS") == "*"


def create_served_app(backend: Backend, admin_token: str) -> FastAPI:
    app = create_app(backend, admin_token)
    if _trusts_any_proxy():
        app.add_middleware(BehindOneProxy)
    return app


def app_from_environment() -> FastAPI:
    settings = Settings.load()
    configure_logs(settings)
    given = settings.admin_token
    token = given.get_secret_value() if given else read_admin_token(settings.data_dir)
    assert token, "`serve` makes the token before it starts a process"
    app = create_served_app(Backend(settings), token)
    # A report lets go of the interpreter lock dozens of times, and beside a long query waits this
    # long to have it back each time. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # Spares each full collection a walk through every imported module.
    return app
