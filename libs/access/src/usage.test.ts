import { connectBus } from "@toolbus/bus";
import { DAY_MS } from "@toolbus/runtime";
import { inspect, startNats, testService } from "@toolbus/testkit";
import { expect, it, onTestFinished } from "vitest";
import { eraseUsage, openKeys, openUsage, readUsage, sumUsage } from "./index.ts";
import { FLUSH_TOPIC } from "./usage-store.ts";

const CALL = { calls: 1 };
const NOON = Date.parse("2031-03-01T12:00:00Z");
const userOf = (user) => ({ name: "shop", user, customer: user });

async function start() {
  const nats = await startNats();
  const jetStream = await inspect(nats);
  onTestFinished(() => jetStream.close().then(() => nats.close()));
  const clock = { now: NOON };
  async function join() {
    const service = await testService("usage");
    const bus = await connectBus({ servers: [nats.url], ...service });
    const usage = openUsage({ ...service, bus }, () => clock.now);
    onTestFinished(() => usage.close().then(() => bus.close()));
    return { bus, usage };
  }
  const { bus, usage } = await join();
  const sums = (by, which?) => sumUsage(readUsage(bus, which), by);
  /** Waits for the only process. */
  const flush = () => bus.request(FLUSH_TOPIC, "", 20_000);
  const limitPages = (max_msg_size) => jetStream.manager.streams.update("KV_toolbus-usage", { max_msg_size });
  return { jetStream, clock, join, bus, usage, sums, flush, limitPages };
}

it("sums what each replica has counted, by day, key, user and assistant", async () => {
  const { join, usage, clock, sums } = await start();
  const { usage: other } = await join();
  for (const replica of [usage, other]) replica.count(userOf("王小明"), "support", { runs: 1, inputTokens: 10 });
  clock.now += DAY_MS / 2;
  usage.count(userOf("王小明"), undefined, CALL);
  other.count(undefined, undefined, CALL);
  other.count({ name: "operator" }, undefined, CALL);
  other.count({ name: "oidc:ann", user: "ann", customer: "C1" }, undefined, CALL);
  other.count({ name: "trigger:review", customer: "C1" }, undefined, CALL);
  await Promise.all([usage.close(), other.close()]);

  expect(await sums(["day", "key", "user", "assistant"])).toMatchObject([
    { day: "2031-03-01", key: "shop", user: "王小明", assistant: "support", calls: 0, runs: 2, inputTokens: 20 },
    { day: "2031-03-02", key: "(oidc)", user: "ann", assistant: null, calls: 1 },
    { key: "(operator)", user: null, calls: 1 },
    { key: "operator", user: null, calls: 1 },
    { key: "shop", user: "王小明", calls: 1 },
    { key: "trigger:review", user: "C1", calls: 1 },
  ]);
  expect(await sums([], { since: "2031-03-02" })).toMatchObject([{ calls: 5, runs: 0 }]);
});

it("stores thousands of users in a few writes, and the same users again in no more room", async () => {
  const { jetStream, usage, sums, flush } = await start();
  const countUsers = (count) => Array.from({ length: count }, (_, n) => usage.count(userOf(`u${n}`), "a", CALL));
  countUsers(100);
  await flush();
  const bytes = await jetStream.bytes();
  countUsers(100);
  await flush();
  expect(await jetStream.bytes()).toBe(bytes);
  expect(await jetStream.countMessages(() => (countUsers(20_000), flush()))).toBeLessThan(100);
  expect(await sums(["user"])).toHaveLength(20_000);
  expect(await sums([])).toMatchObject([{ calls: 20_200 }]);
});

it("fits the longest ids in a message", async () => {
  const { usage, sums, flush } = await start();
  for (let n = 0; n < 3000; n++) usage.count(userOf(`${n}${"王".repeat(196)}`), "助".repeat(64), CALL);
  await flush();
  expect(await sums([])).toMatchObject([{ calls: 3000 }]);
});

it("keeps every count while NATS takes none, and only so many users", async () => {
  const { usage, sums, flush, limitPages } = await start();
  usage.count(undefined, undefined, CALL);
  await flush();
  await limitPages(1);
  for (let n = 0; n < 100_050; n++) {
    usage.count(userOf(`u${n}`), undefined, CALL);
    if (n === 10) await flush();
  }
  await flush();
  expect(await sums([])).toMatchObject([{ calls: 1 }]);
  await limitPages(-1);
  await flush();
  const users = await sums(["key", "user"]);
  expect([users.length, users.at(-1)]).toMatchObject([100_002, { key: "shop", user: null, calls: 50 }]);
});

it("erases a person from what is stored and what still waits, and keeps the totals", async () => {
  const { jetStream, bus, usage, sums, flush, limitPages } = await start();
  const callers = [userOf("Ann@x.test"), userOf("bob"), { name: "ann@x.test", customer: "ann@x.test" }];
  for (const caller of callers) usage.count(caller, "support", CALL);
  await flush();
  expect(await sums(["key"], { of: "ann@x.test" })).toMatchObject([{ key: "ann@x.test" }, { key: "shop" }]);
  expect(await eraseUsage(bus, "ann@x.test")).toBe(2);

  await limitPages(1);
  usage.count(callers[0], "support", CALL);
  await flush();
  usage.count(callers[0], "support", CALL);
  expect(await eraseUsage(bus, "ann@x.test")).toBe(0);
  await limitPages(-1);
  await flush();

  expect(JSON.stringify(await jetStream.dump())).not.toMatch(/ann@/i);
  expect(await sums(["key", "user"])).toMatchObject([
    { key: "(erased)", user: null, calls: 1 },
    { key: "shop", user: "bob", calls: 1 },
    { key: "shop", user: null, calls: 3 },
  ]);
});

it("holds a key to its budget across replicas and restarts, until the day ends", async () => {
  const { bus, join, usage, clock } = await start();
  const keys = await openKeys(bus);
  await keys.create({ name: "limited", dailyTokens: 100 });
  await keys.create({ name: "free" });
  const [limited, free] = (await keys.read()).keys.map(({ id }) => id);
  const replicas = [usage, (await join()).usage].map(({ budgets }) => budgets);

  await Promise.all(Array.from({ length: 99 }, (_, n) => replicas[n % 2].charge(limited, 1)));
  await replicas[0].charge(free, 10 ** 9);
  for (const budgets of replicas) expect(await budgets.check(limited)).toBeUndefined();
  await replicas[0].charge(limited, 1);

  for (const budgets of [...replicas, (await join()).usage.budgets]) {
    const refusal = { status: 429, code: "budget_exhausted", headers: { "retry-after": "43200" } };
    expect([await budgets.check(limited), await budgets.check(free)]).toMatchObject([refusal, undefined]);
  }
  clock.now += DAY_MS / 2;
  expect(await replicas[0].check(limited)).toBeUndefined();
});
