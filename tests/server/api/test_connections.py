import asyncio
import socket
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import pytest
import uvicorn
from fastapi import Request, Response

from parkstill_server.api import connections
from tests import servers
from tests.server.conftest import ago, layout_of
from tests.servers import Api, free_port, running_server, wait_until

GET = b"GET / HTTP/1.1\r\nHost: a\r\n"
POST = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n\r\n"


@contextmanager
def connected(port, sent):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(sent)
        yield connection


@pytest.fixture
def impatient(monkeypatch):
    """A server that soon gives up. Gives its port and its open connections."""
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.5)
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.5)

    async def app(scope, receive, send):
        if scope["method"] == "POST":
            with suppress(Exception):
                await Request(scope, receive).body()
        if scope["path"] == "/late":
            await asyncio.sleep(1.5)
        await Response(bytes(2**25 if scope["path"] == "/large" else 1))(scope, receive, send)

    port = free_port()
    options = {"lifespan": "off", "log_config": None, "timeout_keep_alive": 1000}
    server = uvicorn.Server(
        uvicorn.Config(app, port=port, http=connections.LimitedConnection, **options)
    )
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        wait_until(lambda: server.started, 30)
        yield port, server.server_state.connections
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.mark.parametrize(
    "sent",
    [b"", GET, GET + b"\r\n" + GET, POST + b"half", GET.replace(b"/", b"/large", 1) + b"\r\n"],
    ids=["nothing", "half a head", "half a second head", "half a body", "an unread answer"],
)
def test_a_peer_that_stalls_is_dropped(impatient, sent):
    port, open_connections = impatient
    with connected(port, sent):
        wait_until(lambda: open_connections, 30)
        wait_until(lambda: not open_connections, 30)


def test_a_head_cannot_be_trickled_or_endless(impatient):
    port, _ = impatient
    with connected(port, GET + b"X: ") as connection, pytest.raises(ConnectionError):
        wait_until(lambda: connection.sendall(b"x"), 30)
    with connected(port, GET + b"X: " + b"x" * 2**16) as connection:
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_a_peer_is_not_dropped_for_the_servers_own_delay(impatient):
    assert httpx2.get(f"http://127.0.0.1:{impatient[0]}/late", timeout=30).status_code == 200


def test_reports_are_taken_while_others_ask_for_every_file(tmp_path, monkeypatch):
    start = servers.Process
    monkeypatch.setattr(
        servers, "Process", lambda a, *b, **c: start(servers.with_file_limit(a, 256), *b, **c)
    )
    with running_server(tmp_path, "--no-jobs") as server, ExitStack() as stack:
        server.add_camera("cam", layout_of("A"))
        server.call("PUT", "lots/lot/published", json={"published": True})
        port, statuses = server.http.base_url.port, Counter()
        for _ in range(260):
            stream = stack.enter_context(
                connected(port, b"GET /v1/events HTTP/1.1\r\nHost: a\r\n\r\n")
            )
            statuses[stream.recv(12)[9:]] += 1
        assert statuses == {b"200": 96, b"429": 164}
        for _ in range(260):
            stack.enter_context(connected(port, GET))
        api = Api(stack.enter_context(httpx2.Client(base_url=server.url, timeout=15)))
        assert api.post_report("cam", ago(seconds=1), {"A": "occupied"}).status_code == 200
        assert '"occupied":1' in api.http.get("/v1/events?seconds=0").text
