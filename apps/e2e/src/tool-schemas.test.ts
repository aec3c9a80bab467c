import { expect, it } from "vitest";
import { connectClient, newStack } from "./fixtures.ts";

const valuesOf = (keyword, value) =>
  typeof value === "object" && value
    ? Object.entries(value).flatMap(([key, inner]) => (key === keyword ? [inner] : valuesOf(keyword, inner)))
    : [];

it("the built-in tools publish only what providers take, enforce the rest, and read a blank field as absent", async () => {
  const client = await connectClient((await newStack({}, { TOOLBUS_SAMPLE: "1" })).mcpUrl);
  const { tools } = await client.listTools();
  const patterns = valuesOf("pattern", tools);
  expect(patterns.length).toBeGreaterThan(0);
  expect(patterns.filter((pattern) => !/^\^[^\\]*\$$/.test(pattern) || pattern.includes("(?"))).toEqual([]);
  expect(new Set(valuesOf("format", tools))).toEqual(new Set(["date"]));
  expect(Math.max(...valuesOf("maxLength", tools), ...valuesOf("maxItems", tools))).toBeLessThan(2000);

  const call = (name, args) => client.callTool({ name, arguments: args });
  const outcome = async (name, args) => (await call(name, args))._meta?.["toolbus/error"]?.code ?? "ok";
  for (const wrong of [{ city: "?!" }, { city: null }, { date: "2026-02-30" }, { start: "25:00" }]) {
    expect(await outcome("plan_day", { city: "Vienna", ...wrong }), JSON.stringify(wrong)).toBe("invalid_arguments");
  }
  expect(await outcome("check_return", { order_id: "ORD001", delivered_on: "2026-02-30" })).toBe("invalid_arguments");
  expect(await outcome("get_weather", { city: " 維也納 " })).toBe("ok");

  const given = { city: "Vienna", order_id: "ORD001", reason: "Too small.", return_id: "RET-1", decision: "accepted" };
  // What a result says of the time of day may move between two calls.
  const gist = ({ isError, structuredContent: { city, place, total, daily, verdict, status, kind } = {} }) => [
    isError,
    { city, place, total, days: daily?.length, verdict, status, kind },
  ];
  for (const { name, inputSchema } of tools) {
    const fill = (blank) =>
      Object.fromEntries(Object.keys(inputSchema.properties).map((field) => [field, given[field] ?? blank]));
    const plain = gist(await call(name, fill(undefined)));
    expect(await outcome(name, fill(undefined)), name).not.toBe("invalid_arguments");
    for (const blank of [null, ""]) expect(gist(await call(name, fill(blank))), name).toEqual(plain);
  }
});
