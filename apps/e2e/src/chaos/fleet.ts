import { readFileSync } from "node:fs";
import {
  createMachine,
  type Link,
  type Machine,
  startLink,
  startNatsCluster,
  type TestCluster,
} from "@toolbus/testkit";
import { z } from "zod";

/** `write` notes each run in a file, and each event once it is stored. Only its even versions claim to be idempotent. */
const TOOLS = `
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const repeatable = Number(process.env.VERSION) % 2 === 0;
const answer = async ({ id }, { caller }) => (await sleep(Math.random() * 100), caller.name + " " + id);
export default [
  { name: "read", annotations: { readOnlyHint: true }, timeoutMs: 20_000, handler: answer },
  {
    name: "write",
    annotations: { idempotentHint: repeatable },
    timeoutMs: 20_000,
    async handler(args, context) {
      appendFileSync("writes.log", JSON.stringify({ id: args.id, repeatable }) + "\\n");
      const subject = randomUUID();
      const type = subject < "4" ? "chaos.flagged" : "chaos.noted";
      const stored = context.emit(type, {}, { subject, id: repeatable ? subject : undefined });
      await stored.then(() => appendFileSync("emits.log", subject + "\\n"), () => undefined);
      return answer(args, context);
    },
  },
];`;

const TRIGGERS = "- { name: review, on: chaos.flagged, assistant: default, prompt: Review., perMinute: 100000 }";

const PINGS = 'ping_interval: "5s"\nping_max: 3';

export const ROLES = ["bridge", "orchestrator", "worker"] as const;
export type Role = (typeof ROLES)[number];

/** One process, with its own way to each node of NATS. */
export type Replica = Awaited<ReturnType<Machine["serve"]>> & { links: Link[]; version: number };

/** Two of each service on three nodes of NATS. */
export interface Fleet {
  cluster: TestCluster;
  machine: Machine;
  /** Those that a load balancer would know of. */
  replicas: Record<Role, Replica[]>;
  add(role: Role, version: number): Promise<void>;
  /** What each process that ended by itself printed last. */
  deaths: string[];
  stop(role: Role, replica: Replica, signal: NodeJS.Signals): Promise<void>;
  /** Each run of `write`, in order. */
  writes(): { id: string; repeatable: boolean }[];
  /** The subject of each event that `write` was told is stored. */
  emits(): string[];
  close(): Promise<void>;
}

const portOf = ({ url }: { url: string }): number => Number(new URL(url).port);
const writeSchema = z.object({ id: z.string(), repeatable: z.boolean() });

export async function startFleet(variables: Record<string, string>): Promise<Fleet> {
  const cluster = await startNatsCluster({ linked: true, config: PINGS });
  const machine = createMachine({ ...variables, NATS_URL: cluster.url, TOOLBUS_STORAGE_REPLICAS: "3" });
  const [module, log] = [machine.write("tools.mjs", TOOLS), machine.write("writes.log", "")];
  const [triggers, emits] = [machine.write("triggers.yaml", TRIGGERS), machine.write("emits.log", "")];
  const replicas: Fleet["replicas"] = { bridge: [], orchestrator: [], worker: [] };
  let turn = 0;
  const balancer = await startLink(() =>
    portOf(replicas.bridge[turn++ % replicas.bridge.length] ?? { url: "http://127.0.0.1:9" }),
  );
  const allLinks = [balancer];
  const deaths: string[] = [];

  return {
    cluster,
    machine,
    replicas,
    deaths,
    async add(role, version) {
      const links = await Promise.all(cluster.nodes.map((node) => startLink(() => portOf(node))));
      allLinks.push(...links);
      const running = await machine.serve(role === "worker" ? [role, module] : [role], {
        NATS_URL: links.map(({ port }) => `127.0.0.1:${port}`).join(","),
        TOOLBUS_MCP_URL: `http://127.0.0.1:${balancer.port}/mcp`,
        TOOLBUS_TRIGGERS: triggers,
        VERSION: String(version),
      });
      const replica = { ...running, links, version };
      replicas[role].push(replica);
      void running.exited.then(({ stderr }) => replicas[role].includes(replica) && deaths.push(stderr.slice(-2000)));
    },
    async stop(role, replica, signal) {
      replicas[role] = replicas[role].filter((each) => each !== replica);
      await replica.stop(signal);
    },
    writes: () => (readFileSync(log, "utf8").match(/.+/g) ?? []).map((line) => writeSchema.parse(JSON.parse(line))),
    emits: () => readFileSync(emits, "utf8").match(/.+/g) ?? [],
    async close() {
      await machine.close();
      await Promise.all([cluster, ...allLinks].map((each) => each.close()));
    },
  };
}
