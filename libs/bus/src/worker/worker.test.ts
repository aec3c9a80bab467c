import { once } from "node:events";
import { connect } from "nats";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { UnknownToolError } from "../client/call.ts";
import { deferred, startFleet } from "../fleet.fixture.ts";
import { errorOf, structured, textOf, ToolError } from "../result.ts";

const echo = {
  name: "echo",
  inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  annotations: { readOnlyHint: true },
  handler: ({ text }) => text,
};

async function callOnce(tool, args = {}, options = {}) {
  const fleet = await startFleet();
  return (await fleet.serve([{ name: "tool", ...tool }])).call("tool", args, options);
}

describe("a call", () => {
  it("turns a string into a text result", async () => {
    expect(await callOnce({ handler: () => "維也納" })).toEqual({ content: [{ type: "text", text: "維也納" }] });
  });

  it("leaves a result as it is, whatever defaults its schema has", async () => {
    const outputSchema = { type: "object", properties: { unit: { default: "km" } } };
    expect((await callOnce({ outputSchema, handler: () => structured({}, "") })).structuredContent).toEqual({});
  });

  it("gives structured content a text form when the handler does not", async () => {
    expect(textOf(await callOnce({ handler: () => ({ structuredContent: { a: 1 } }) }))).toBe('{"a":1}');
  });

  it.each([
    ["JSON Schema", { type: "object", properties: { n: { type: "number", exclusiveMinimum: 0 } } }],
    [
      "draft 7",
      { $schema: "http://json-schema.org/draft-07/schema#", type: "object", properties: { n: { minimum: 1 } } },
    ],
    ["zod", z.object({ n: z.number().positive() })],
  ])("is checked against a %s input schema before the handler runs", async (_kind, inputSchema) => {
    const error = errorOf(await callOnce({ inputSchema, handler: () => "ran" }, { n: 0 }));
    expect(error).toMatchObject({ code: "invalid_arguments", message: expect.stringContaining("n: ") });
  });

  it("keeps the sentence of a failure from a tool with an output schema", async () => {
    const result = await callOnce({
      outputSchema: z.object({ id: z.string() }),
      handler: () => Promise.reject(new ToolError("not_found", "There is no such order.")),
    });
    expect(result).toEqual({
      isError: true,
      content: [{ type: "text", text: "There is no such order." }],
      _meta: { "toolbus/error": { code: "not_found" } },
    });
  });

  it.each([
    ["tool_failed", { handler: () => Promise.reject(new Error("boom")) }],
    ["tool_error", { handler: () => ({ isError: true, content: [], structuredContent: {} }) }],
    ["invalid_result", { handler: () => undefined }],
    ["invalid_result", { handler: () => ({ temperature: 3 }) }],
    ["invalid_result", { handler: () => structured({ unwritable: { toJSON: () => JSON.parse("{") } }, "text") }],
    ["invalid_result", { outputSchema: z.object({ id: z.string() }), handler: () => structured({ id: 1 }, "text") }],
  ])("fails as %s, with no structured content", async (code, tool) => {
    const result = await callOnce(tool);
    expect([errorOf(result)?.code, result.structuredContent]).toEqual([code, undefined]);
  });

  it("aborts the handler at the tool's deadline", async () => {
    const aborted = deferred();
    const handler = (_args, { signal }) => once(signal, "abort").then(aborted.open);
    expect(errorOf(await callOnce({ timeoutMs: 200, annotations: { readOnlyHint: true }, handler }))?.code).toBe(
      "timeout",
    );
    await aborted.opened;
  });

  it("aborts the handler, and the calls that it made, when the caller gives up", async () => {
    const fleet = await startFleet();
    const [controller, aborted] = [new AbortController(), deferred()];
    const inner = (_args, { signal }) => {
      controller.abort();
      return once(signal, "abort").then(aborted.open);
    };
    await fleet.serve([{ name: "inner", handler: inner }], { name: "other" });
    const bus = await fleet.serve([{ name: "outer", handler: (_args, { call }) => call("inner") }]);
    expect(errorOf(await bus.call("outer", {}, { signal: controller.signal }))?.code).toBe("cancelled");
    await aborted.opened;
  });

  it("carries progress and logs to the caller, and the caller into nested calls", async () => {
    const fleet = await startFleet();
    const bus = await fleet.serve([
      { name: "whoami", handler: (_args, { caller }) => caller.name },
      {
        name: "outer",
        handler(_args, { progress, log, call }) {
          progress(1, 2, "half");
          log("info", { page: 1 });
          return call("whoami");
        },
      },
    ]);
    const seen = [];
    const note = (notice) => seen.push(notice);
    expect(textOf(await bus.call("outer", {}, { caller: { name: "team" }, onProgress: note, onLog: note }))).toBe(
      "team",
    );
    expect(seen).toEqual([
      { progress: 1, total: 2, message: "half" },
      { level: "info", data: { page: 1 } },
    ]);
  });

  it("stops a tool that calls itself for ever", async () => {
    expect(errorOf(await callOnce({ handler: (_args, { call }) => call("tool") }))?.code).toBe("too_deep");
  });

  it("throws for a tool that nobody offers", async () => {
    await expect((await (await startFleet()).connect()).call("nothing")).rejects.toThrow(UnknownToolError);
  });
});

describe("a worker", () => {
  it("shares the calls with its replicas", async () => {
    const fleet = await startFleet();
    for (const id of "abc") await fleet.serve([{ name: "who", handler: () => id }]);
    const bus = await fleet.connect();
    const answers = await Promise.all(Array.from({ length: 120 }, () => bus.call("who")));
    expect(new Set(answers.map(textOf))).toEqual(new Set("abc"));
  });

  it("finishes its running calls when it closes", async () => {
    const fleet = await startFleet();
    const [started, finish] = [deferred(), deferred()];
    const worker = await fleet.serve([{ name: "slow", handler: () => (started.open(), finish.opened) }]);
    const bus = await fleet.connect();
    const call = bus.call("slow");
    await started.opened;
    const closing = worker.close();
    await expect.poll(async () => (await bus.catalogue()).list()).toEqual([]);
    finish.open("done");
    await closing;
    expect(textOf(await call)).toBe("done");
  });

  it.each([
    [[{ ...echo, name: "shop.orders:find" }], /shop\.orders:find.*letters, digits/],
    [[{ ...echo, handler: undefined }], /handler: must be a function/],
    [[{ ...echo, inputSchema: { type: "string" } }], /inputSchema\.type/],
    [[{ ...echo, inputSchema: { type: "object", properties: { a: { type: "text" } } } }], /text/],
    [[echo, echo], /used twice/],
    [[null], /number 1.*must be an object/],
  ])("refuses a wrong definition and says why (%#)", async (tools, message) => {
    await expect((await startFleet()).serve(tools)).rejects.toThrow(message);
  });

  it("is a NATS micro service, and survives a request that is not JSON", async () => {
    const fleet = await startFleet();
    const bus = await fleet.serve([echo]);
    const nats = await connect({ servers: fleet.nats.url });
    const refusal = await nats.request("toolbus.v1.main.demo.echo", "{", { timeout: 30_000 });
    expect(errorOf(refusal.json().result)?.code).toBe("invalid_request");
    await bus.call("echo", { text: "hi" });
    await bus.call("echo", {});

    const stats = [];
    for await (const one of await nats.services
      .client({ maxMessages: 1, strategy: "count", maxWait: 30_000 })
      .stats("demo"))
      stats.push(one);
    await nats.close();
    expect(stats).toMatchObject([{ name: "demo", endpoints: [{ name: "echo", num_requests: 2, num_errors: 1 }] }]);
  });
});
