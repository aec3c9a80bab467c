import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { startStack } from "@toolbus/testing";
import { TOOLBUS } from "@toolbus/testkit";
import { expect, it } from "vitest";
import { connectClient, newMachine, onMachine, using } from "./fixtures.ts";

const transports = {
  HTTP: async (machine) => using(await startStack(onMachine(machine, { TOOLBUS_SAMPLE: "1" }))).mcpUrl,
  stdio: ({ variables, folder }) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [TOOLBUS, "bridge", "--stdio", "--sample"],
      env: variables,
      cwd: folder,
      stderr: "ignore",
    }),
};

it.each(Object.keys(transports))("the official client lists and calls the tools over %s", async (name) => {
  const client = await connectClient(await transports[name](newMachine()));
  const { tools } = await client.listTools();
  expect(tools.map((tool) => tool.name)).toEqual(
    expect.arrayContaining(["get_weather", "get_attractions", "lookup_order", "check_return", "calc_refund"]),
  );
  expect(tools.filter((tool) => !tool.outputSchema || !tool.annotations || !tool.description)).toEqual([]);

  const call = (tool, args) => client.callTool({ name: tool, arguments: args });
  expect((await call("get_weather", { city: "Vienna" })).structuredContent.advice).toBe("indoor");
  expect((await call("get_attractions", { city: "京都" })).structuredContent.total).toBeGreaterThan(0);
  expect((await call("calc_refund", { order_id: "ORD002" })).structuredContent).toMatchObject({
    verdict: "returnable",
    refund: { amount: "39.00", currency: "CNY" },
  });
  expect(await call("lookup_order", { order_id: "ORD404" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("ORD404") }],
    _meta: { "toolbus/error": { code: "order_not_found" } },
  });
  await expect(call("teleport", {})).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining("teleport"),
  });
});
