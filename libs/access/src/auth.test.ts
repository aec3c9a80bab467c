import { connectBus } from "@toolbus/bus";
import { startNats, startNatsCluster, testService } from "@toolbus/testkit";
import { expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { openAuth, openKeys } from "./index.ts";

const bearer = (key) => ({ authorization: `Bearer ${key}` });
const SLOW = { timeout: 15_000 };

async function start() {
  const nats = await startNats();
  onTestFinished(() => nats.close());
  async function join(variables?) {
    const service = await testService("auth", variables);
    const bus = await connectBus({ servers: [nats.url], ...service });
    onTestFinished(() => bus.close());
    return { ...service, bus };
  }
  const context = await join();
  return { nats, join, context, keys: await openKeys(context.bus) };
}

const codeOf = async (auth, key, accept?) => (await auth.authenticate(bearer(key), accept)).refusal?.code;

it("is open until the first key, and stays closed after the last", async () => {
  const { context, keys, join } = await start();
  const auth = await openAuth(context);
  expect(await auth.authenticate(bearer("anything"))).toEqual({});

  const key = await keys.create({ name: "ann", customer: "C1", tools: ["a"] });
  await expect.poll(() => codeOf(auth, "anything")).toBe("invalid_key");
  expect((await auth.authenticate(bearer(key))).identity.caller).toEqual({ name: "ann", customer: "C1", tools: ["a"] });
  expect(JSON.stringify(await keys.read())).not.toContain(key.slice(4));

  await keys.revoke("ann");
  await expect.poll(() => codeOf(auth, key)).toBe("invalid_key");
  expect((await (await openAuth(await join())).authenticate({})).refusal).toMatchObject({ status: 401 });
});

// A cluster of the oldest version accepts both of two racing writes.
it.skipIf(process.env.TEST_NATS === "oldest")("keeps all of 24 keys that are made at once on a cluster", async () => {
  const cluster = await startNatsCluster();
  const service = await testService("auth", { TOOLBUS_STORAGE_REPLICAS: "3" });
  const bus = await connectBus({ servers: cluster.url.split(","), ...service });
  onTestFinished(() => bus.close().then(() => cluster.close()));
  const keys = await openKeys(bus);
  const made = await Promise.all(Array.from({ length: 24 }, (_, index) => keys.create({ name: `user-${index}` })));
  const auth = await openAuth({ ...service, bus });
  expect(await Promise.all(made.map((key) => codeOf(auth, key)))).toEqual(made.map(() => undefined));
  expect(await codeOf(auth, "anything")).toBe("invalid_key");
});

it("sees a revocation whose notice was lost", async () => {
  const { context, keys } = await start();
  const key = await keys.create({ name: "ann" });
  const auth = await openAuth(context);
  await (await openKeys({ ...context.bus, broadcast() {} })).revoke("ann");
  await expect.poll(() => codeOf(auth, key), SLOW).toBe("invalid_key");
});

it("needs a key or TOOLBUS_OPEN beyond loopback, and TOOLBUS_OPEN does not lift keys", async () => {
  const { join, keys } = await start();
  const exposed = await join({ TOOLBUS_HOST: "0.0.0.0" });
  await expect(openAuth(exposed)).rejects.toThrow(/keys create.*TOOLBUS_OPEN/);
  const open = await openAuth(await join({ TOOLBUS_HOST: "0.0.0.0", TOOLBUS_OPEN: "1" }));
  expect(await open.keysRequired()).toBe(false);
  await keys.create({ name: "ann" });
  expect(await (await openAuth(exposed)).keysRequired()).toBe(true);
  await expect.poll(() => open.keysRequired()).toBe(true);
});

it("keeps every key of commands that race, and gives a name to only one", async () => {
  const { keys } = await start();
  const outcomes = await Promise.allSettled(["a", "b", "c", "a"].map((name) => keys.create({ name })));
  expect(outcomes.filter(({ status }) => status === "rejected")).toHaveLength(1);
  expect((await keys.read()).keys.map(({ name }) => name).sort()).toEqual(["a", "b", "c"]);
});

it("holds a rate exactly across replicas", async () => {
  const { join, keys } = await start();
  const key = await keys.create({ name: "ann", perMinute: 70 });
  const replicas = await Promise.all([1, 2, 3].map(async () => openAuth(await join())));
  const { identity } = await replicas[0].authenticate(bearer(key));
  const verdicts = await Promise.all(
    Array.from({ length: 150 }, async (_, index) => replicas[index % 3].spend(identity)),
  );
  expect(verdicts.filter((verdict) => verdict?.status === 429)).toHaveLength(80);
  expect(verdicts.filter((verdict) => !verdict)).toHaveLength(70);
});

it("takes a token only where asked to, uncounted, and not after its key, even under the same name", async () => {
  const { context, keys } = await start();
  const key = await keys.create({ name: "ann", perMinute: 1, customer: "C1" });
  const auth = await openAuth(context);
  const token = await auth.delegate((await auth.authenticate(bearer(key))).identity);
  expect(await codeOf(auth, token)).toBe("invalid_key");
  const { identity } = await auth.authenticate(bearer(token), { tokens: true });
  expect(identity.caller.customer).toBe("C1");
  expect(await auth.spend(identity, 5)).toBeUndefined();
  await keys.revoke("ann");
  await keys.create({ name: "ann" });
  await expect.poll(() => codeOf(auth, token, { tokens: true })).toBe("invalid_key");
});

it("admits the operator's key only at the auth that was given it", async () => {
  const { context, keys } = await start();
  await keys.create({ name: "ann" });
  const own = await openAuth({ ...context, operatorKey: "mine" });
  expect(await own.authenticate(bearer(await own.delegate(undefined)))).toEqual({});
  expect((await own.authenticate({})).refusal.code).toBe("missing_key");
  expect(await codeOf(await openAuth(context), "mine")).toBe("invalid_key");
});

it("fails closed without NATS when keys are required, while an open auth stays open", async () => {
  const [keyed, open] = await Promise.all([start(), start()]);
  const key = await keyed.keys.create({ name: "ann" });
  const [keyedAuth, unkeyedAuth] = await Promise.all([openAuth(keyed.context), openAuth(open.context)]);
  await Promise.all([keyed.nats.stop(), open.nats.stop()]);
  await expect.poll(() => codeOf(keyedAuth, key), SLOW).toBe("keys_unavailable");
  expect(await unkeyedAuth.authenticate({})).toEqual({});
  await keyed.nats.start();
  await expect.poll(() => codeOf(keyedAuth, key), SLOW).toBeUndefined();
});

it("counts a high rate ahead, and still lets no more than the rate through on all replicas", async () => {
  const { join, keys } = await start();
  const key = await keys.create({ name: "ann", perMinute: 20_000 });
  const replicas = await Promise.all([1, 2].map(async () => openAuth(await join())));
  const { identity } = await replicas[0].authenticate(bearer(key));
  let [admitted, atOnce] = [0, 0];
  async function keepSpending(auth) {
    for (let verdict; !(await (verdict = auth.spend(identity))); admitted++) if (verdict === undefined) atOnce++;
  }
  await Promise.all(Array.from({ length: 32 }, (_, index) => keepSpending(replicas[index % 2])));
  expect(admitted).toBeLessThanOrEqual(20_000);
  expect(admitted).toBeGreaterThan(19_000);
  expect(atOnce).toBeGreaterThan(5000);
});

it("gives a marker to a key that was made without one, so that it too can be revoked by erasing", async () => {
  const { context, keys } = await start();
  const key = await keys.create({ name: "ann" });
  const bucket = await context.bus.bucket({ name: "keys", version: 1, schema: z.any() });
  await bucket.put("ring", await keys.read());
  await bucket.clear(["markers"]);
  const auth = await openAuth(context);
  expect(await codeOf(auth, key)).toBeUndefined();
  await bucket.clear(["markers"]);
  await expect.poll(() => codeOf(auth, key)).toBe("invalid_key");
});

const asUser = (key, user) => ({ ...bearer(key), "toolbus-user": Buffer.from(user).toString("latin1") });

it("lets a backend's key act as its users, each with an id of their own and none as staff", async () => {
  const { context, keys } = await start();
  const shop = await keys.create({ name: "shop", forUsers: true, staff: true, tools: ["a"] });
  const other = await keys.create({ name: "other", forUsers: true });
  const auth = await openAuth(context);
  const identityOf = async (headers) => (await auth.authenticate(headers)).identity;

  const zhang = await identityOf(asUser(shop, "张三"));
  expect(zhang.caller).toEqual({ name: "shop", user: "张三", customer: "张三", tools: ["a"] });
  const all = [asUser(shop, "张三"), asUser(shop, "li"), asUser(shop, "Li"), asUser(other, "li"), bearer(shop)];
  expect(new Set((await Promise.all(all.map(identityOf))).map(({ id }) => id)).size).toBe(all.length);

  const token = await auth.delegate(zhang);
  expect((await auth.authenticate(asUser(token, "li"), { tokens: true })).identity).toEqual(zhang);
  await keys.revoke("shop");
  const renewed = await keys.create({ name: "shop", forUsers: true });
  await expect.poll(async () => (await identityOf(asUser(renewed, "张三")))?.id).toBe(zhang.id);
  expect(await codeOf(auth, token, { tokens: true })).toBe("invalid_key");
});

it("refuses Toolbus-User from anyone else, and one that names nobody", async () => {
  const { context, keys } = await start();
  const auth = await openAuth(context);
  const statusOf = async (headers) => (await auth.authenticate(headers)).refusal?.status;
  expect(await statusOf({ "toolbus-user": "ann" })).toBe(403);
  const [plain, shop] = [await keys.create({ name: "plain" }), await keys.create({ name: "shop", forUsers: true })];
  await expect.poll(() => statusOf(asUser(shop, "ann"))).toBeUndefined();
  expect(await statusOf(asUser(plain, "ann"))).toBe(403);
  for (const user of ["", " ", "x".repeat(201), "a\tb", Buffer.from([0xff])])
    expect(await statusOf(asUser(shop, user))).toBe(400);
});

it("is closed on an empty NATS when told so, and carries a keyless principal there and after the first key", async () => {
  const { join, context, keys } = await start();
  const [open, closed] = [await openAuth(context), await openAuth(await join({ TOOLBUS_REQUIRE_KEYS: "1" }))];
  expect((await closed.authenticate({})).refusal.code).toBe("missing_key");
  expect(await codeOf(closed, "guess")).toBe("invalid_key");

  const principal = { id: "trigger", caller: { name: "trigger:nightly", staff: true, triggers: ["nightly"] } };
  const token = await open.delegate(principal);
  const seen = async (auth) => (await auth.authenticate(bearer(token), { tokens: true })).identity;
  expect([await seen(open), await seen(closed)]).toEqual([principal, principal]);
  const key = await keys.create({ name: "ann" });
  await expect.poll(() => codeOf(closed, key)).toBeUndefined();
  expect(await seen(closed)).toEqual(principal);
});

it("records keys that are made and revoked, without their secrets", async () => {
  const { context, keys } = await start();
  await keys.create({ name: "ann", staff: true });
  await keys.revoke("ann");
  const events = [];
  for await (const { value } of context.bus.events.read()) events.push(value);
  const data = { id: expect.any(String), name: "ann", staff: true };
  expect(events.map((event) => [event.type, event.caller, event.data])).toEqual([
    ["toolbus.key.created", "operator", data],
    ["toolbus.key.revoked", "operator", data],
  ]);
});
