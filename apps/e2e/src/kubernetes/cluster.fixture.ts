import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { z } from "zod";
import { newMachine } from "../fixtures.ts";
import { blocksOf, runBlocks } from "../guide.fixture.ts";

/** How many of each kind of work show that a stack is serving. */
const PROGRESS = 5;
const KINDS = ["read", "write", "run"] as const;

const outcomeSchema = z.object({ kind: z.enum(KINDS), id: z.string(), failure: z.string().optional() });
type Outcome = z.infer<typeof outcomeSchema>;

export const TOOLBUS = "kubectl exec -i deploy/toolbus-mcp-bridge -- toolbus";

export const idsOf = (outcomes: Outcome[], wanted: Outcome["kind"]): string[] =>
  outcomes.filter(({ kind }) => kind === wanted).map(({ id }) => id);

/** Builds `toolbus:local` as the guide says, and gives it to the cluster. */
export async function buildImage(): Promise<void> {
  const build = blocksOf("production.md").filter((block) => block.startsWith("docker build"));
  await runBlocks([...build, "${TEST_LOAD_IMAGE:-true} toolbus:local"], process.env);
}

export interface Shell {
  env: NodeJS.ProcessEnv;
  /** Runs at the repository's root, and gives what was printed. */
  sh(this: void, script: string): Promise<string>;
}

/** A shell whose kubectl and helm act on a new namespace, and whose Compose on a new project. Both end with the test. */
export async function openShell(): Promise<Shell> {
  const name = `toolbus-test-${randomBytes(4).toString("hex")}`;
  const { stdout: config } = await runBlocks(
    ['kubectl config view --minify --flatten --context "$TEST_KUBE_CONTEXT"'],
    process.env,
  );
  const env = {
    ...process.env,
    KUBECONFIG: newMachine().write("kubeconfig", config),
    HELM_NAMESPACE: name,
    HELM_KUBECONTEXT: process.env.TEST_KUBE_CONTEXT,
    COMPOSE_PROJECT_NAME: name,
    TOOLBUS_SAMPLE: "1",
    TOOLBUS_MODEL: "rules",
  };
  const sh: Shell["sh"] = async (script) => (await runBlocks([script], env)).stdout.trim();
  await sh(`chmod 600 "$KUBECONFIG"
    kubectl config set-context --current --namespace ${name}
    kubectl create namespace ${name}
    kubectl label namespace ${name} pod-security.kubernetes.io/enforce=restricted`);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail")
      process.stderr.write(
        `${await sh("kubectl get pods; kubectl events --types Warning | sed '/Startup probe/d'")}\n`,
      );
    await sh(`kubectl delete namespace ${name}`);
  });
  return { env, sh };
}

/** Starts a program that ends with the test at the latest. */
function keep({ env }: Shell, [program = "", ...args]: string[]) {
  const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill());
  return { child, lines: createInterface(child.stdout), closed: once(child, "close") };
}

/** Gives the address on loopback of a Service's port. */
export async function forward(shell: Shell, service: string, port: number): Promise<string> {
  const { lines } = keep(shell, ["kubectl", "port-forward", "--address=127.0.0.1", `service/${service}`, `:${port}`]);
  const [line] = await once(lines, "line");
  return `http://${/127\.0\.0\.1:\d+/.exec(String(line))?.[0]}`;
}

export interface Load {
  outcomes: Outcome[];
  /** Waits until more of every kind of work has succeeded. */
  progress(): Promise<void>;
  /** Lets the work in hand end. */
  stop(): Promise<void>;
}

/** Runs load.mjs with `args`, behind a command that enters a container. */
export function startLoad(shell: Shell, enter: string, args: string[]): Load {
  const source = readFileSync(new URL("load.mjs", import.meta.url), "utf8");
  const { child, lines, closed } = keep(shell, [
    ...enter.split(" "),
    "node",
    "--input-type=module",
    "-e",
    source,
    ...args,
  ]);
  const outcomes: Outcome[] = [];
  lines.on("line", (line) => outcomes.push(outcomeSchema.parse(JSON.parse(line))));
  return {
    outcomes,
    async progress() {
      const from = outcomes.length;
      const done = (kind: string): number =>
        outcomes.slice(from).filter((one) => one.kind === kind && !one.failure).length;
      for (const kind of KINDS) await expect.poll(() => done(kind), { message: kind }).toBeGreaterThanOrEqual(PROGRESS);
    },
    async stop() {
      child.stdin.end();
      expect(await closed).toEqual([0, null]);
    },
  };
}
