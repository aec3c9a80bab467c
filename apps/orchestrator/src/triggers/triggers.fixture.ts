import { type Bus, type CloudEvent, connectBus, type EventDraft } from "@toolbus/bus";
import { testService } from "@toolbus/testkit";
import { expect, onTestFinished } from "vitest";
import type { Run } from "../runs/run.ts";
import { openStore, type Store } from "../runs/store.ts";
import { orchestratorSettings } from "../settings.ts";
import { rain, start } from "../stack.fixture.ts";
import { createTriggers, type Triggers } from "./index.ts";
import type { Trigger } from "./trigger.ts";

interface ReplicaOptions {
  lane?: string;
  variables?: Record<string, string>;
  bridgeAbsence?(this: void): Promise<string | undefined>;
  /** Comes after each of its writes. One that never settles is a replica that has frozen there. */
  afterWrite?(this: void, bus: Bus): unknown;
}

interface Scene extends Awaited<ReturnType<typeof start>> {
  bus: Bus;
  store: Store;
  /** The triggers of one more orchestrator. */
  replica(this: void, triggers: Trigger[], options?: ReplicaOptions): Promise<Triggers & { bus: Bus }>;
  emit(this: void, type: string, draft?: Partial<EventDraft>, more?: Partial<CloudEvent>): Promise<CloudEvent>;
  events(this: void, type: string): Promise<CloudEvent[]>;
  /** All that there are, oldest first. */
  runs(this: void): Promise<Run[]>;
  /** Waits until the runs that are done are those with these subjects, and no other run exists. */
  expectRuns(this: void, subjects: string[]): Promise<void>;
}

export const REVIEW: Trigger = { name: "review", on: "ticket.*", assistant: "default", prompt: "Check this." };

const WRITES = new Set<unknown>(["swap", "update", "put", "append", "enqueue", "publish"]);

/** `target`, with a call of `after` behind each write through it or its stores. */
function watched<T extends object>(target: T, after: () => unknown): T {
  return new Proxy(target, {
    get(_target, key) {
      const member: unknown = Reflect.get(target, key);
      if (typeof member !== "function") return member instanceof Object ? watched(member, after) : member;
      if (key === "bucket") return async (options: unknown) => watched(await member(options), after);
      return WRITES.has(key) ? (...args: unknown[]) => member(...args).finally(after) : member;
    },
  });
}

/** An orchestrator that works on runs and has no trigger itself. */
export async function startScene(
  script: Parameters<typeof start>[0] = () => ({ text: "Done." }),
  tools: Record<string, typeof rain> = { get_weather: rain, request_return: rain },
): Promise<Scene> {
  const stack = await start(script, { tools });

  async function connect({ lane, variables = {} }: ReplicaOptions = {}): Promise<Parameters<typeof openStore>[0]> {
    const service = await testService("desk", variables, orchestratorSettings);
    const bus = await connectBus({ servers: [stack.nats.url], lane, ...service });
    onTestFinished(() => bus.close().then(() => service.telemetry.close()));
    return { ...service, bus };
  }

  const own = await connect();
  const [{ bus }, store] = [own, await openStore(own)];

  async function runs(): Promise<Run[]> {
    const all: Run[] = [];
    for await (const { value } of store.threads.oldestFirst([]))
      for (const id of value.runIds) all.push(...[(await store.load(id))?.run ?? []].flat());
    return all;
  }

  return {
    ...stack,
    bus,
    store,
    runs,
    async replica(list, options = {}) {
      const context = await connect(options);
      const parts = { bus: context.bus, store: await openStore(context) };
      const { afterWrite, bridgeAbsence = async () => undefined } = options;
      const used = afterWrite ? watched(parts, () => afterWrite(context.bus)) : parts;
      const triggers = createTriggers({ ...context, ...used, defaults: {}, bridgeAbsence });
      onTestFinished(() => triggers.close());
      await triggers.replace(list);
      return { ...triggers, bus: context.bus };
    },
    async emit(type, draft, more) {
      const event = { ...bus.events.create({ type, caller: undefined, ...draft }), ...more };
      await bus.events.publish(event);
      return event;
    },
    async events(type) {
      const found: CloudEvent[] = [];
      for await (const { value } of bus.events.read()) if (value.type === type) found.push(value);
      return found;
    },
    expectRuns: (subjects) =>
      expect
        .poll(async () => (await runs()).map(({ trigger, status }) => `${trigger?.subject} ${status}`))
        .toEqual(subjects.map((subject) => `${subject} done`)),
  };
}
