"""langchain-mcp-adapters, which needs version 1 of `mcp` and so an environment of its own.

It reports a refusal by its HTTP status alone. Over stdio it starts the command again for each call, so prefer HTTP.
"""

import asyncio
import os

from langchain_mcp_adapters.client import MultiServerMCPClient


async def main():
    headers = {"Authorization": f"Bearer {os.environ['TOOLBUS_API_KEY']}"}
    server = {"transport": "http", "url": "http://127.0.0.1:8700/mcp", "headers": headers}
    tools = {tool.name: tool for tool in await MultiServerMCPClient({"toolbus": server}).get_tools()}
    print(await tools["lookup_order"].ainvoke({"order_id": "ORD001"}))


asyncio.run(main())
