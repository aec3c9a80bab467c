import { inspect } from "@toolbus/testkit";
import { CloudEvent } from "cloudevents";
import { expect, it, onTestFinished } from "vitest";
import { all, deferred, startFleet } from "../fleet.fixture.ts";
import { errorOf, textOf, ToolError } from "../result.ts";

const ANN = { name: "shop", user: "ann", customer: "ann" };
const eventsIn = async (bus, which?) => (await all(bus.events.read(which))).map(({ value }) => value);
const emitter = {
  name: "emit",
  annotations: { readOnlyHint: true },
  handler: ({ type, data, options }, { emit }) => emit(type, data, options).then(() => "ok"),
};

it("stores what a tool emits as a CloudEvent, with the call's caller", async () => {
  const bus = await (await startFleet()).serve([emitter]);
  const args = { type: "ticket.closed", data: { 号: 1 }, options: { subject: "T-1" } };
  await bus.call("emit", args, { caller: { ...ANN, triggers: ["a", "b"] } });
  await bus.call("emit", { type: "ping" });
  const events = await eventsIn(bus);
  expect(events).toMatchObject([
    { type: "ticket.closed", subject: "T-1", data: { 号: 1 }, caller: "shop", user: "ann", triggers: "a,b" },
    { type: "ping", caller: "operator", authtype: "system", traceid: expect.stringMatching(/^[\da-f]{32}$/) },
  ]);
  for (const event of events) expect(new CloudEvent(event).validate()).toBe(true);
});

it.each([
  [{ type: "a b" }, "its type must be at most 128"],
  [{ type: { type: "a" } }, "its type must be text"],
  [{ type: "toolbus.key.created" }, "its type is one of Toolbus's own"],
  [{ type: "a", data: "x".repeat(65_536) }, "its data is over 64 KiB"],
  [{ type: "a", options: { id: "" } }, "its id must not be empty"],
])("refuses the wrong event number %#", async (args, complaint) => {
  const bus = await (await startFleet()).serve([emitter]);
  expect(textOf(await bus.call("emit", args))).toContain(complaint);
  expect(await eventsIn(bus)).toEqual([]);
});

it("stores an event with an id once, whichever replica emits it", async () => {
  const fleet = await startFleet();
  const [bus] = [await fleet.serve([emitter]), await fleet.serve([emitter])];
  const ids = ["a", "b", "a", "a", "b", "a"];
  await Promise.all(ids.map((id) => bus.call("emit", { type: "seen", options: { id } })));
  expect((await eventsIn(bus)).map(({ id }) => id).join("")).toMatch(/^(ab|ba)$/);
});

it("records a write before it runs and after, without its arguments, and no read or refused call", async () => {
  const [running, released] = [deferred(), deferred()];
  async function handler({ fail }) {
    running.open();
    await released.opened;
    if (fail) throw new ToolError("no_such_ticket", "secret");
    return "secret";
  }
  const read = { name: "read", annotations: { readOnlyHint: true }, handler: () => "" };
  const bus = await (await startFleet()).serve([{ name: "write", handler }, read]);
  await bus.call("read");
  await bus.call("write", {}, { caller: { name: "narrow", tools: ["read"] } });
  const call = bus.call("write", { password: "secret" }, { caller: ANN });
  await running.opened;
  expect(await eventsIn(bus)).toMatchObject([{ type: "toolbus.write.started", subject: "write", user: "ann" }]);
  released.open();
  await call;
  await bus.call("write", { fail: true });
  await bus.events.settle();

  const events = await eventsIn(bus);
  expect(events.map(({ data }) => data.outcome)).toEqual([undefined, "ok", undefined, "no_such_ticket"]);
  expect(events[1]).toMatchObject({ traceid: events[0].traceid, data: { call: events[0].data.call } });
  expect(JSON.stringify(events)).not.toContain("secret");
});

it("makes a write though the stream has no room for its events", async () => {
  const fleet = await startFleet();
  const bus = await fleet.serve([{ name: "write", handler: () => "done" }]);
  await bus.events.lastRevision();
  const nats = await inspect(fleet.nats);
  onTestFinished(() => nats.close());
  await nats.manager.streams.update("toolbus-events", { max_bytes: 1, discard: "new" });
  expect(textOf(await bus.call("write"))).toBe("done");
  expect(await eventsIn(bus)).toEqual([]);
});

it("gives a follower every event once and in order, across gaps and while more come", async () => {
  const { events } = await (await startFleet()).connect();
  const publish = (n) => events.publish(events.create({ type: "n", data: n, caller: n % 3 === 0 ? ANN : undefined }));
  for (let n = 0; n < 300; n++) await publish(n);
  expect(await events.erase({ user: "ann" })).toBe(100);
  const [seen, stop] = [[], new AbortController()];
  const following = (async () => {
    for await (const { value } of events.follow(0, stop.signal)) if (seen.push(value.data) === 500) stop.abort();
  })();
  for (let n = 300; n < 600; n++) await publish(n);
  await following;
  expect(seen).toEqual(Array.from({ length: 600 }, (_, n) => n).filter((n) => n >= 300 || n % 3 !== 0));
});

it("reads and erases one person's events, but not what they did as staff", async () => {
  const bus = await (await startFleet()).connect();
  const drafts = [
    { type: "own", caller: { name: "oidc:ann", user: "ann", customer: "Ann@example.com" } },
    { type: "about", caller: { name: "desk", staff: true }, customer: "ann@example.com" },
    { type: "as_staff", caller: { name: "oidc:ann", user: "ann", staff: true } },
    { type: "other", caller: { name: "shop", user: "*", customer: ">" } },
  ];
  for (const draft of drafts) await bus.events.record(draft);
  const typesOf = async (of?) => (await eventsIn(bus, { of })).map(({ type }) => type);
  expect(await typesOf({ customer: "ANN@example.com" })).toEqual(["own", "about"]);
  expect(await typesOf({ user: "*" })).toEqual(["other"]);
  await bus.events.erase({ user: "ann" });
  expect(await typesOf()).toEqual(["about", "as_staff", "other"]);
});

it.each([
  [undefined, undefined],
  [{ name: "desk", staff: true }, undefined],
  [{ name: "sync", tools: ["restock"] }, undefined],
  [{ name: "desk", staff: true, tools: ["other"] }, "forbidden"],
  [{ name: "oidc:ann", user: "ann", tools: ["restock"] }, "forbidden"],
  [{ name: "web" }, "forbidden"],
  [{ name: "oidc:ann", tools: ["re*"] }, "forbidden"],
  [{ ...ANN, tools: ["restock"] }, "forbidden"],
])("a tool for staff, called by %j, fails with %s", async (caller, code) => {
  const bus = await (await startFleet()).serve([{ name: "restock", staff: true, handler: () => "ok" }]);
  expect(errorOf(await bus.call("restock", {}, { caller }))?.code).toBe(code);
});
