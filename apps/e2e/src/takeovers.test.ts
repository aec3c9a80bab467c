import { expect, it, vi } from "vitest";
import { expectFinished, expectValidEvents, newCustomer, POLL } from "./customer.fixture.ts";
import { startShop } from "./shop.fixture.ts";

async function openShop(orders, onTestFinished) {
  const shop = await startShop(orders);
  onTestFinished(() => shop.close());
  return shop;
}

/** One run for each of `points`, held there by `replica`. */
function holdAt(shop, replica, points) {
  const hold = async ([order, point]) => {
    const [customer, trap] = [newCustomer(order), shop.trap(order, point)];
    const connection = customer.ask(replica).then(() => point.endsWith("request_return") && customer.finish(replica));
    await trap.sprung;
    return { customer, trap, connection };
  };
  return Promise.all(Object.entries(points).map(hold));
}

it.concurrent("fails a run whose orchestrator dies three times at the same step", async ({ onTestFinished }) => {
  const shop = await openShop(["R100"], onTestFinished);
  const customer = newCustomer("R100");
  for (let death = 1; death <= 3; death++) {
    const trap = shop.trap("R100", "think 2");
    const replica = await shop.addReplica();
    const connection = death === 1 ? customer.ask(replica) : customer.reattach(replica);
    await trap.sprung;
    await vi.waitUntil(() => customer.events.length > 0, POLL);
    await replica.stop("SIGKILL");
    await connection;
  }
  const survivor = await shop.addReplica();
  await customer.finish(survivor);
  expect(customer.events.at(-1)).toMatchObject({ type: "RUN_ERROR", code: "crashed" });
  await expectValidEvents(customer);
  expect(await (await fetch(`${survivor.url}/v1/runs/R100`)).json()).toMatchObject({ status: "failed" });
  expect([shop.visits("R100", "think 2"), shop.visits("R100", "call lookup_order")]).toEqual([3, 1]);

  const next = newCustomer("R100", "request_return", "next");
  await next.ask(survivor);
  await next.finish(survivor);
  expect(next.events.at(-1)).toHaveProperty("result.answer");
});

it.concurrent("takes no harm from a replica that thaws after its runs were taken over", async ({ onTestFinished }) => {
  const points = { R100: "think 1", R101: "reply check_return", R102: "think 2", R103: "reply request_return" };
  const shop = await openShop(Object.keys(points), onTestFinished);
  const frozen = await shop.addReplica();
  const held = await holdAt(shop, frozen, points);
  frozen.child.kill("SIGSTOP");
  // The replies that it was waiting for are there when it thaws.
  for (const { trap } of held) trap.release();
  const survivor = await shop.addReplica();
  const others = Object.keys(points).map((order) => newCustomer(order));
  await Promise.all(others.map((customer) => customer.finish(survivor)));
  const work = () => [shop.gemini.requests.length, ...others.map(({ order }) => shop.traces(order).length)];
  const before = work();

  frozen.child.kill("SIGCONT");
  // Its own clients hear the rest of their invocations. The exit shows that it has done all that it ever will.
  await Promise.all(held.map(({ connection }) => connection));
  expect(await frozen.stop()).toMatchObject({ code: 0 });
  expect(work()).toEqual(before);
  for (const [index, { order, events }] of others.entries()) {
    await held[index].customer.reattach(survivor);
    expect(held[index].customer.events).toEqual(events);
    await expectFinished(shop, held[index].customer);
    expect(await shop.returnsOf(order)).toHaveLength(1);
    await newCustomer(order, "request_return", `${order}-next`).ask(survivor);
    const remembered = shop.gemini.requests.at(-1).contents.slice(0, 6);
    expect(remembered.at(-1).parts[0].text).toBe(events.at(-1).result.answer);
  }
});

it.concurrent("hands its runs over on SIGTERM, and tells its clients the rest", async ({ onTestFinished }) => {
  const points = { R100: "speak 1", R101: "call check_return", R102: "reply request_return" };
  const shop = await openShop(Object.keys(points), onTestFinished);
  const leaving = await shop.addReplica();
  const held = await holdAt(shop, leaving, points);
  const survivor = await shop.addReplica();
  const slow = shop.trap("R101", "think 2");
  const stopped = leaving.stop("SIGTERM");
  await slow.sprung;
  await vi.waitFor(() => expect(fetch(`${leaving.url}/healthz`)).rejects.toThrow("fetch failed"), POLL);
  // A replica with no successor would have ended its streams by the time that this process has come and gone.
  await shop.returnsOf("R101");
  slow.release();
  expect(await stopped).toMatchObject({ code: 0 });
  for (const { customer, connection } of held) {
    await connection;
    expect(customer.events.at(-1).type).toBe("RUN_FINISHED");
    await customer.finish(survivor);
    await expectFinished(shop, customer);
    expect(shop.visits(customer.order, "call lookup_order")).toBe(1);
    expect(await shop.returnsOf(customer.order)).toHaveLength(1);
  }
});

it.concurrent("keeps each thread's memory when a replica freezes between any two writes, and thaws", async ({
  onTestFinished,
}) => {
  const orders = Array.from({ length: 30 }, (_, n) => `R${100 + n}`);
  const shop = await startShop(orders);
  onTestFinished(() => shop.close());
  const frozen = await shop.addReplica();
  const traps = orders.map((order) => shop.trap(order, "think 1"));
  const asked = orders.map((order) =>
    newCustomer(order)
      .ask(frozen)
      .catch(() => undefined),
  );
  await Promise.all(traps.map(({ sprung }) => sprung));
  for (const trap of traps) trap.release();
  await Promise.race(asked);
  frozen.child.kill("SIGSTOP");

  const survivor = await shop.addReplica();
  await Promise.all(orders.map((order) => newCustomer(order).finish(survivor)));
  frozen.child.kill("SIGCONT");
  await frozen.stop();
  for (const order of orders) {
    await newCustomer(order, "request_return", `${order}-next`).ask(survivor);
    expect(shop.gemini.requests.at(-1).contents[5]?.parts[0].text).toBe(`All is arranged for ${order}.`);
  }
});
