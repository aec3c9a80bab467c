"""A Toolbus worker for Python 3.10 or later, on Linux or macOS. It follows ../protocol.md.

    pip install nats-py==2.17.0
    NATS_URL=nats://127.0.0.1:4222 python worker.py

Put `@tool` on a function to add a read-only tool that takes and returns strings. It does not read NATS_CREDS, and has
none of the protocol's optional parts. So a large payload fails, a tool that has started runs to its end, a slow call may
run twice, the trace shows only the caller's side, and all callers are treated alike.

That nats-py can drop a call that arrives just as its subscription drains. Callers send a read-only call again, but a
tool that writes would be left with no result.
"""

import asyncio
import json
import logging
import os
import re
import signal
import sys
import uuid
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from nats.aio.client import Client
from nats.aio.msg import Msg

Json = dict[str, Any]
Run = Callable[..., str]

NAME, ID = "prose", uuid.uuid4().hex
IDENTITY = {"name": NAME, "id": ID, "version": "1.0.0", "metadata": {"toolbus.protocol": "1"}}
TOOLS: dict[str, tuple[Json, Run]] = {}


def tool(**parameters: str) -> Callable[[Run], Run]:
    """Offers a function as a read-only tool. Each keyword names and describes a string that it requires."""

    def offer(run: Run) -> Run:
        properties = {name: {"type": "string", "description": about} for name, about in parameters.items()}
        schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
        listing = {"name": run.__name__, "description": run.__doc__ or "", "inputSchema": schema}
        TOOLS[f"toolbus.v1.main.{NAME}.{run.__name__}"] = listing | {"annotations": {"readOnlyHint": True}}, run
        return run

    return offer


@tool(text="The text to measure.")
def measure_text(text: str) -> str:
    """Counts the words and characters of a text. Each Chinese character counts as a word."""
    spaced = re.sub("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]", r" \g<0> ", text)
    words = re.findall(r"\w+(?:['’-]\w+)*", spaced)
    return f"Words: {len(words)}. Characters: {len(text)}."


def failure(code: str, text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": True, "_meta": {"toolbus/error": {"code": code}}}


async def result_of(call: Msg) -> Json:
    listing, run = TOOLS[call.subject]
    try:
        request = json.loads(call.data)
        if "stored" in request:
            return failure("too_large", "The arguments do not fit in a NATS message. Send less text.")
        arguments, names = request.get("arguments", {}), listing["inputSchema"]["required"]
        if set(arguments) != set(names) or not all(isinstance(arguments[name], str) for name in names):
            return failure("invalid_arguments", f"Give these strings and nothing else: {', '.join(names)}.")
        # In a thread, so that pings and other calls are answered meanwhile.
        work = asyncio.create_task(asyncio.to_thread(run, **arguments))
        await asyncio.wait([work], timeout=request.get("timeoutMs", 60_000) / 1000)
        if work.cancel():
            return failure("timeout", f"{listing['name']} ran out of time.")
        if not isinstance(text := work.result(), str):
            raise TypeError("a tool must be a plain function that returns a string")
        return {"content": [{"type": "text", "text": text}]}
    except Exception as error:
        logging.exception("%s failed", listing["name"])
        return failure("tool_failed", f"{listing['name']} failed: {error}")


def encode(body: Json) -> bytes:
    # Escapes would double the size of Chinese text, so only a lone surrogate, which UTF-8 cannot hold, gets one.
    return json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")


async def serve(servers: list[str]) -> None:
    nats, stop = Client(), asyncio.Event()
    running: set[asyncio.Task[None]] = set()
    endpoints = [
        {"name": listing["name"], "subject": subject, "metadata": {"toolbus.tool": json.dumps(listing)}}
        for subject, (listing, _) in TOOLS.items()
    ]

    def info() -> bytes:
        return encode({"type": "io.nats.micro.v1.info_response", **IDENTITY, "endpoints": endpoints})

    async def announce() -> None:
        await nats.publish("toolbus.v1.announce", info())

    async def identify(request: Msg) -> None:
        ping = encode({"type": "io.nats.micro.v1.ping_response", **IDENTITY})
        await request.respond(ping if request.subject.startswith("$SRV.PING") else info())

    async def answer(call: Msg) -> None:
        reply = encode({"result": await result_of(call)})
        if len(reply) > nats.max_payload:
            reply = encode({"result": failure("too_large", "The result does not fit in a NATS message. Ask for less.")})
        # Not call.respond(), which sends the call's headers back, and those count towards the limit.
        await nats.publish(call.reply, reply)

    async def take(call: Msg) -> None:
        # nats-py waits for one callback before it starts the next.
        task = asyncio.create_task(answer(call))
        running.add(task)
        task.add_done_callback(running.discard)

    async def closed() -> None:
        stop.set()

    url = urlsplit(servers[0])
    user, password = (part and unquote(part) for part in (url.username, url.password))
    login: Json = {"user": user, "password": password} if password else {"token": user}
    retries: Json = {"max_reconnect_attempts": -1, "reconnect_time_wait": 0.5}
    await nats.connect(servers, **login, **retries, reconnected_cb=announce, closed_cb=closed)
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    for verb in "PING", "INFO":
        for scope in "", f".{NAME}", f".{NAME}.{ID}":
            await nats.subscribe(f"$SRV.{verb}{scope}", cb=identify)
    subscriptions = [await nats.subscribe(subject, queue="toolbus", cb=take) for subject in TOOLS]
    await announce()
    await nats.flush()
    print("Ready.", flush=True)

    await stop.wait()
    if not nats.is_connected:
        sys.exit(f"Stopped with no connection to NATS: {nats.last_error}")
    endpoints.clear()
    await announce()
    await asyncio.gather(*(subscription.drain() for subscription in subscriptions))
    await asyncio.gather(*running, return_exceptions=True)
    await nats.drain()


if __name__ == "__main__":
    asyncio.run(serve((os.environ.get("NATS_URL") or sys.exit("Set NATS_URL to the bus's address.")).split(",")))
