"""A lean HTTP client for load on loopback. A full one would use the cores that the server needs."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

_LENGTH = re.compile(rb"content-length: (\d+)")


def request(method, path, token, body=b"", headers=None):
    head = f"{method} {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n"
    head += "".join(f"{name}: {value}\r\n" for name, value in (headers or {}).items())
    return f"{head}Content-Type: text/csv\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


@asynccontextmanager
async def connections(port, count):
    """Gives `send`, which uses a pool of kept connections, as a proxy in front of the API does."""
    pool = asyncio.Queue()
    opened = [await asyncio.open_connection("127.0.0.1", port) for _ in range(count)]
    for each in opened:
        pool.put_nowait(each)

    async def send(message):
        reader, writer = await pool.get()
        writer.write(message)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(_LENGTH.search(head)[1]))
        pool.put_nowait((reader, writer))
        if not head.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(head + body)

    yield send
    for _, writer in opened:
        writer.close()


async def paced(send, messages, per_second, seconds):
    """Sends on schedule whatever the answers do. Each delay counts from when its send was due."""
    delays, start = [], time.perf_counter()

    async def timed(message, due):
        await send(message)
        delays.append(time.perf_counter() - due)

    async with asyncio.TaskGroup() as group:
        for number in range(round(per_second * seconds)):
            due = start + number / per_second
            await asyncio.sleep(due - time.perf_counter())
            group.create_task(timed(next(messages), due))
    return delays


async def flat_out(send, messages, senders, seconds):
    """Answers a second, with each sender waiting only for its last answer."""
    start = time.perf_counter()

    async def keep_sending():
        sent = 0
        while time.perf_counter() < start + seconds:
            await send(next(messages))
            sent += 1
        return sent

    counts = await asyncio.gather(*(keep_sending() for _ in range(senders)))
    return sum(counts) / (time.perf_counter() - start)
