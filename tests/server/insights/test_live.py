import asyncio

import pytest

from parkstill_server.base.errors import BusyError
from parkstill_server.insights import live
from parkstill_server.insights.live import Key, LiveEvents
from tests.server.conftest import ago, layout_of, on_one_database, report


@on_one_database
def test_streams_share_their_polls_their_encoding_and_their_key_checks(api, backend, monkeypatch):
    for lot in "ab":
        api.add_camera(lot, layout_of("1"), lot=lot)
    calls, read = [], live.snapshots_of
    monkeypatch.setattr(live, "snapshots_of", lambda *given: calls.append("poll") or read(*given))

    async def check():
        calls.append("check")

    async def main():
        events = LiveEvents(backend, max_keyless=0, max_keyed=200)
        streams = [events.open(lot, Key(("key",), check), 60) for lot in "ab" * 100]
        await asyncio.gather(*map(anext, streams))
        assert calls == ["poll", "check"]
        with pytest.raises(BusyError):
            events.open("a", Key(("key",), check), 60)
        report(api, "a", ago(seconds=1), **{"1": "occupied"})
        changes = await asyncio.gather(*map(anext, streams[::2]))
        assert len(set(map(id, changes))) == 1
        assert b'"a:1":"occupied"' in changes[0]
        for stream in streams:
            await stream.aclose()
        assert [each async for each in events.open("a", Key(("key",), check), 0)] == changes[:1]

    asyncio.run(main())


@on_one_database
def test_a_keyless_stream_ends_when_its_lot_is_unpublished(api, backend):
    api.add_camera("cam", layout_of("1"))
    api.call("PUT", "lots/lot/published", json={"published": True})

    async def main():
        stream = LiveEvents(backend, max_keyless=1, max_keyed=0).open("lot", None, 300)
        assert b'"unknown":1' in await anext(stream)
        api.call("PUT", "lots/lot/published", json={"published": False})
        report(api, "cam", ago(seconds=1), **{"1": "occupied"})
        async with asyncio.timeout(30):
            assert [events async for events in stream] == []

    asyncio.run(main())
