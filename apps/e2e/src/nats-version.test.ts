import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { installNats, runProgram, startNats, startNatsCluster } from "@toolbus/testkit";
import { expect, it, onTestFinished, vi } from "vitest";
import { newMachine, ROOT, using } from "./fixtures.ts";
import { composeVersion, privateVersion, versionOnPort } from "./nats-version.fixture.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const OLDEST = /(\d+\.\d+\.\d+)\s+or\s+newer, Toolbus unpacks/.exec(read("docs/architecture.md"))[1];
const CLIENT = JSON.parse(read("libs/bus/package.json")).dependencies.nats;

/** In prose, an image's name, a module's path, a constant or a chart's values. */
const MENTION = /nats(?:[\W_]|server|version|image|tag|v2@|v)*(2\.\d+(?:\.\d+)?)/gi;
const GENERATED = /^(node_modules|dist|\.git|\.turbo|package-lock\.json)$/;
/** Its figures say what they were measured on. */
const BENCHMARKS = "docs/performance.md";

function filesUnder(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (GENERATED.test(entry.name)) return [];
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesUnder(path) : entry.isFile() ? [relative(ROOT, path)] : [];
  });
}

it("names no version of NATS but Compose's and the oldest allowed", () => {
  const mentions = filesUnder(ROOT)
    .filter((file) => file !== BENCHMARKS)
    .flatMap((file) => [...read(file).matchAll(MENTION)].map(([, version]) => ({ file, version })));
  expect(mentions.filter(({ version }) => ![composeVersion(), OLDEST, CLIENT].includes(version))).toEqual([]);
  expect(mentions).toContainEqual({ file: "libs/local-nats/src/binary.ts", version: composeVersion() });
  expect(mentions).toContainEqual({ file: "libs/local-nats/src/binary.ts", version: OLDEST });
  expect(mentions).toContainEqual({ file: "libs/testing/src/container.ts", version: composeVersion() });
  expect(mentions).toContainEqual({ file: "apps/e2e/src/nats.containers.test.ts", version: composeVersion() });
});

it("gives a new project the images that this stack runs", () => {
  const imagesIn = (...files) => new Set(files.flatMap((file) => read(file).match(/(?<=^FROM |^ +image: )\S+:\S+/gm)));
  const theirs = [...imagesIn("apps/cli/template/docker-compose.yml", "apps/cli/template/Dockerfile")];
  expect(theirs).toHaveLength(3);
  expect([...imagesIn("docker-compose.yml", "deploy/Dockerfile")]).toEqual(expect.arrayContaining(theirs));
});

async function wantedVersion() {
  const choice = process.env.TEST_NATS;
  if (!choice) return composeVersion();
  if (choice === "oldest") return OLDEST;
  return /^[\d.]+$/.test(choice) ? choice : /v(\S+)/.exec(await runProgram(choice, ["--version"]))[1];
}

it("runs the tests' servers and the private one on the chosen version, whatever is on PATH", async () => {
  const other = newMachine();
  chmodSync(other.write("nats-server", "#!/bin/sh\necho 9.9.9\n"), 0o755);
  vi.stubEnv("PATH", `${other.folder}${delimiter}${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());

  const { url } = using(await startNats());
  expect(await versionOnPort(Number(new URL(url).port))).toBe(await wantedVersion());
  const machine = newMachine();
  await machine.serve(["bridge"]);
  expect(await privateVersion(machine)).toBe(await wantedVersion());
});

it("warns of a cluster only if its version loses updates", async () => {
  const { url } = using(await startNatsCluster());
  const bridge = await newMachine({ NATS_URL: url, TOOLBUS_STORAGE_REPLICAS: "3" }).serve(["bridge"]);
  expect(bridge.output.stderr.includes("can lose updates")).toBe((await wantedVersion()) === OLDEST);
});

it("does not fall back on another server when the chosen one is missing", async () => {
  await expect(installNats("/no/such/nats-server")).rejects.toThrow("/no/such/nats-server is no nats-server");
});
