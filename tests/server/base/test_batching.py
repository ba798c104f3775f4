import asyncio

from parkstill_server.base.batching import ENOUGH, Batcher


def test_calls_gather_only_once_they_overlap_and_only_until_there_are_enough():
    batches = []

    async def call():
        # So long that a call which waited it out would time out.
        batcher = Batcher(lambda items: batches.append(items) or items, gather_seconds=600)
        async with asyncio.timeout(60):
            assert [await batcher.submit(item) for item in "ab"] == ["a", "b"]
            await asyncio.gather(batcher.submit("c"), batcher.submit("d"))
            later = []
            for number in range(ENOUGH):
                later.append(asyncio.create_task(batcher.submit(number)))
                await asyncio.sleep(0.002)
            assert await asyncio.gather(*later) == list(range(ENOUGH))

    asyncio.run(call())
    assert batches == [["a"], ["b"], ["c", "d"], list(range(ENOUGH))]
