"""The bridge over HTTP, with version 2 of the `mcp` package. An open stack takes any TOOLBUS_API_KEY.

Keep both options. httpx2 gives up after 5 seconds of silence, and the bridge may be silent for 15.
The SDK refuses an event over 1 MiB, and a result can come as one.
"""

import asyncio
import os

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main():
    headers = {"Authorization": f"Bearer {os.environ['TOOLBUS_API_KEY']}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
        transport = streamable_http_client("http://127.0.0.1:8700/mcp", http_client=http, max_sse_event_size=None)
        async with Client(transport) as client:
            result = await client.call_tool("get_weather", {"city": "維也納"})
            print(result.structured_content["advice"])


asyncio.run(main())
