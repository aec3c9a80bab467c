import { ownerId } from "@toolbus/access";
import { connectBus } from "@toolbus/bus";
import { inspect, startNats, testService } from "@toolbus/testkit";
import { expect, it, onTestFinished } from "vitest";
import { orchestratorSettings } from "../settings.ts";
import { createStarter } from "./start.ts";
import { openStore } from "./store.ts";
import { findThreadsOf } from "./user-data.ts";

const token = (user, customer) => ({ id: ownerId(user, "issuer"), caller: { name: `oidc:${user}`, user, customer } });

async function start() {
  const [nats, service] = await Promise.all([startNats(), testService("cli", {}, orchestratorSettings)]);
  const [bus, jetStream] = await Promise.all([connectBus({ servers: [nats.url], ...service }), inspect(nats)]);
  onTestFinished(() => Promise.all([bus.close(), jetStream.close()]).then(() => nats.close()));
  const context = { ...service, bus };
  const store = await openStore(context);
  const nothing = async () => undefined;
  const startRun = createStarter(service.settings, { bus, store, enqueue: nothing, cancel: nothing });
  const ask = (principal, question, threadId = "t") =>
    startRun({ principal, question, threadId, assistant: "default", earlier: [], trace: {} }, AbortSignal.abort());
  const stored = async () => JSON.stringify(await jetStream.dump());
  return { context, ask, stored };
}

it("finds a customer's threads under a token's user, a trigger, and a key whose runs name no caller", async () => {
  const { context, ask, stored } = await start();
  await ask(token("ann", "C-1"), "secret by token");
  await ask({ id: ownerId("C-1", "trigger review"), caller: { name: "trigger:review" } }, "secret by trigger");
  await ask({ id: "0a1b", keyId: "0a1b", caller: { name: "old" } }, "secret by key");
  await ask(token("ann", "C-2"), "another account's", "other");
  await ask({ id: "2c3d", keyId: "2c3d", caller: { name: "other" } }, "another key's");
  await ask(undefined, "the operator's");

  const threads = await findThreadsOf(context, "C-1", ["0a1b"]);
  expect([threads.otherIds, await threads.erase()]).toEqual([["ann"], { threads: 3, runs: 3 }]);
  expect(await stored()).not.toMatch(/secret|C-1/);
  for (const question of ["another account's", "another key's", "the operator's"])
    expect(await stored()).toContain(question);
});

it("finishes an erasure that was interrupted at any step", async () => {
  const { context, ask, stored } = await start();
  const { bus } = context;

  /** Gives whether it got to the end before its `limit`th removal. */
  async function eraseUntil(limit) {
    let removals = 0;
    const failing = (open) => async (options) => {
      const part = await open(options);
      const erase = (...args) => (++removals < limit ? part.erase(...args) : Promise.reject(new Error("Killed")));
      return { ...part, erase };
    };
    const dying = { ...bus, bucket: failing(bus.bucket.bind(bus)), journal: failing(bus.journal.bind(bus)) };
    return (await findThreadsOf({ ...context, bus: dying }, "C-1", [])).erase().then(
      () => true,
      (error) => error.message !== "Killed" && Promise.reject(error),
    );
  }

  let limit = 0;
  for (let isWhole = false; !isWhole; ) {
    for (const question of ["secret 1", "secret 2"]) await ask(token("ann", "C-1"), question);
    isWhole = await eraseUntil(++limit);
    await eraseUntil(Infinity);
    expect(await stored()).not.toMatch(/secret|C-1|thread-index\.listed/);
  }
  expect(limit).toBeGreaterThan(5);
});
