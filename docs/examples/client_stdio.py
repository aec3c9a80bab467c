"""The bridge over stdio, with version 2 of the `mcp` package and nothing else running.

The SDK passes on few environment variables, so give NATS_URL and other settings in `env`.
"""

import asyncio

from mcp import Client, StdioServerParameters


async def main():
    args = ["/absolute/path/to/toolbus/dist/toolbus.js", "bridge", "--stdio", "--sample"]
    async with Client(StdioServerParameters(command="node", args=args)) as client:
        result = await client.call_tool("get_weather", {"city": "Vienna"})
        print(result.structured_content["advice"])


asyncio.run(main())
