import { existsSync, rmSync } from "node:fs";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { ROOT } from "../fixtures.ts";
import { blocksOf } from "../guide.fixture.ts";
import { buildImage, forward, idsOf, openShell, startLoad, TOOLBUS } from "./cluster.fixture.ts";

const [composeUp, backUp, _build, deploy, ...others] = blocksOf("production.md");

/** With a body it is a POST. */
async function api(url, key, path, body?) {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  return (
    await fetch(`${url}/v1${path}`, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) })
  ).json();
}

beforeAll(buildImage);

it("restores a backup that was taken under load on Compose, by the guide's commands as printed", async () => {
  expect(others, "commands that nothing runs").toEqual([]);
  const file = `${ROOT}toolbus.backup`;
  expect(existsSync(file), `The guide's commands would replace ${file}.`).toBe(false);
  const shell = await openShell();
  const { sh } = shell;
  onTestFinished(async () => {
    rmSync(file, { force: true });
    await sh("docker compose down --volumes");
  });

  const compose = "docker compose exec -T mcp-bridge";
  const backend = /tbk_\S+/.exec(await sh(composeUp))[0];
  const key = await sh(`${compose} toolbus keys create load --staff`);
  const ask = async (enter, args) => JSON.parse(await sh(`${enter} env TOOLBUS_API_KEY=${key} toolbus ${args} --json`));
  await ask(compose, `call upsert_order '{"order_id":"ORD700","status":"paid","total":5}'`);
  const paused = await ask(
    "docker compose exec -T orchestrator",
    "ask 'Please request a return for order ORD700 because it is cracked'",
  );
  expect(paused.status).toBe("awaiting_approval");
  const load = startLoad(shell, compose, ["http://mcp-bridge:8700", "http://orchestrator:8701", key]);
  await load.progress();
  const done = [...load.outcomes];
  expect(done.filter(({ failure }) => failure)).toEqual([]);
  const [keys, returns, events] = await Promise.all(
    ["keys list", "orders returns", "events"].map((command) => sh(`${compose} toolbus ${command} --json`)),
  );
  const threadsAt = (url) => Promise.all(idsOf(done, "run").map((id) => api(url, key, `/threads/${id}`)));
  const threads = await threadsAt("http://127.0.0.1:8701");
  expect(threads).toMatchObject(idsOf(done, "run").map((id) => ({ id, runs: [{ status: "done" }] })));
  await sh(backUp);

  const lines = deploy.split("\n");
  const restore = lines.pop();
  expect(await sh(lines.join("\n"))).toContain("attractions-worker ×3");
  const truncated = `head -c -1 toolbus.backup | ${TOOLBUS} restore - --overwrite`;
  await expect(sh(truncated)).rejects.toThrow(/truncated.*Nothing was changed/);
  expect([await sh(`${TOOLBUS} keys list --json`), await sh(`${TOOLBUS} orders returns --json`)]).toEqual(["[]", "[]"]);
  await sh(restore);

  // Each service that keeps data ends once, and is started again on what was restored.
  const services = "kubectl get pods -l 'app.kubernetes.io/component in (mcp-bridge,orchestrator,orders-worker)'";
  await expect
    .poll(() => sh(`${services} -o 'jsonpath={range ..containerStatuses[*]}{.restartCount}:{.ready} {end}'`))
    .toMatch(/^(1:true ?){3}$/);
  expect(await sh(`${TOOLBUS} keys list --json`)).toBe(keys);
  expect((await sh(`${TOOLBUS} events --json`)).slice(0, events.length)).toBe(events);
  const restored = JSON.parse(await sh(`${TOOLBUS} orders returns --json`));
  expect(restored).toEqual(expect.arrayContaining(JSON.parse(returns)));
  expect(restored.map(({ orderId }) => orderId)).toEqual(expect.arrayContaining(idsOf(done, "write")));

  const url = await forward(shell, "toolbus-orchestrator", 8701);
  expect(await api(url, backend, "/me")).toMatchObject({ name: "backend" });
  expect(await api(url, "tbk_wrong", "/me")).toMatchObject({ error: { code: "invalid_key" } });
  // Also those that were stored while the backup ran: none may be there without its order.
  for (const { orderId } of restored)
    expect(JSON.stringify(await api(url, key, "/tools/lookup_order", { order_id: orderId }))).toContain('"paid"');
  expect(await threadsAt(url)).toEqual(threads);
  const approved = await ask("kubectl exec deploy/toolbus-mcp-bridge --", `approve ${paused.runId}`);
  expect(approved).toMatchObject({ status: "done", threadId: paused.threadId });
  expect(await sh(`${TOOLBUS} orders returns`)).toContain("ORD700");
});
