import { connectBus } from "@toolbus/bus";
import { createBudget } from "@toolbus/runtime";
import { startNats, testService } from "@toolbus/testkit";
import { expect, it, onTestFinished } from "vitest";
import { orchestratorSettings } from "../settings.ts";
import { createImageStore } from "./image-store.ts";

it("counts a request's images in the memory budget, and has another's wait for room", async () => {
  const nats = await startNats();
  const service = await testService("orchestrator", { TOOLBUS_MEMORY_BUDGET: "64" }, orchestratorSettings);
  const bus = await connectBus({ servers: [nats.url], ...service });
  onTestFinished(() => bus.close().then(() => nats.close()));
  const [store, budget] = [createImageStore({ ...service, bus }), createBudget(service.settings)];
  const open = (thread, signal = new AbortController().signal) => store.open([thread], budget.reserve(), signal);
  const image = { id: "i", mimeType: "image/png", bytes: 4_500_000, data: "A".repeat(6_000_000) };
  const lengths = (loaded) => [...loaded.values()].map(({ length }) => length);

  const first = open("t");
  await first.keep([image]);
  expect(lengths(await first.load([image]))).toEqual([6_000_000]);
  expect(lengths(await open("t", AbortSignal.timeout(200)).load([image]))).toEqual([]);
  const second = open("t");
  const waiting = second.load([image]);
  first.release();
  expect(lengths(await waiting)).toEqual([6_000_000]);
  second.release();
  expect(lengths(await open("another thread").load([image]))).toEqual([]);
});
