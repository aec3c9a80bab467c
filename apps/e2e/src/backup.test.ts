import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { startNats } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { expect, it } from "vitest";
import { newMachine, using } from "./fixtures.ts";

const PROJECT = `
workers:
  desk: { module: ./desk.mjs }
assistants:
  - { name: helpdesk, prompt: Help., tools: [refund], approval: { refund: staff } }
triggers:
  - { on: toolbus.return.requested, assistant: helpdesk, prompt: Check this., perMinute: 6000 }
`;

/** A stack in which each return starts a run that waits for staff. */
async function newShop(gemini) {
  const { url: NATS_URL } = using(await startNats());
  const [desk, shop] = [newMachine({ NATS_URL, ...gemini.variables }), newMachine({ NATS_URL })];
  desk.write("toolbus.yaml", PROJECT);
  desk.write("desk.mjs", 'export default [{ name: "refund", handler: () => "Refunded." }];');
  return { shop, start: () => Promise.all([desk.up(), shop.serve(["worker", "orders"])]) };
}

const clientOf = (url, key) => async (path, body?) => {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  const response = await fetch(`${url}/v1/${path}`, {
    headers,
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
  expect(response.status, path).toBeLessThan(300);
  return response.json();
};

async function pagesOf(api, path, list, cursor = "") {
  const { [list]: items, nextCursor } = await api(`${path}?limit=100${cursor && `&cursor=${cursor}`}`);
  return nextCursor ? [...items, ...(await pagesOf(api, path, list, nextCursor))] : items;
}

it("restores a backup made under load into a new stack that is running", { timeout: 240_000 }, async () => {
  const gemini = using(
    await startFakeGemini(({ contents }) =>
      contents.length > 1 ? { text: "Done." } : { calls: [{ name: "refund", args: {} }] },
    ),
  );
  const [from, to] = await Promise.all([newShop(gemini), newShop(gemini)]);
  const csv = from.shop.write("o.csv", "id,status,total,customer\nIMPORTED,paid,20,安");
  const [[source, worker], fresh, created] = await Promise.all([
    from.start(),
    to.start(),
    from.shop.run(["keys", "create", "ann", "--staff"]),
    from.shop.run(["orders", "import", csv]),
  ]);
  const key = created.stdout.trim();

  const before = clientOf(source.url, key);
  const requested = [];
  const rest = new AbortController();
  async function keepReturning() {
    while (!rest.signal.aborted) {
      const order_id = `A${requested.length}`;
      await before("tools/upsert_order", { order_id, status: "paid", total: 5, customer: "安" });
      requested.push((await before("tools/request_return", { order_id, reason: "壞了" })).data.return_id);
    }
  }
  const load = keepReturning();
  await expect.poll(async () => (await before("approvals")).approvals.length, { timeout: 30_000 }).toBeGreaterThan(1);
  const [promised, [paused]] = [[...requested], (await before("approvals")).approvals];
  expect(await from.shop.run(["backup", "shop.backup"])).toMatchObject({ code: 0, stdout: "" });
  rest.abort();
  await load;
  await Promise.all([source.stop("SIGKILL"), worker.stop("SIGKILL")]);
  expect(requested.length).toBeGreaterThan(promised.length);
  const path = join(from.shop.folder, "shop.backup");
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readdirSync(from.shop.folder).filter((name) => name.includes("backup"))).toEqual(["shop.backup"]);

  const restoring = to.shop.spawn(["restore", "-"]);
  restoring.child.stdin.end(readFileSync(path));
  const advice = /Revoke again any key.*erase again.*Restart any others/s;
  expect(await restoring.exited).toMatchObject({ code: 0, stderr: expect.stringMatching(advice) });
  for (const { exited } of fresh) {
    const { stderr } = await exited;
    expect(stderr).toContain("replaced from a backup");
    expect(stderr).not.toContain("CONNECTION_CLOSED");
  }

  const after = clientOf((await to.start())[0].url, key);
  const [listed, again] = await Promise.all([
    to.shop.run(["orders", "returns", "--json"]),
    to.shop.run(["restore", path]),
  ]);
  expect(again).toMatchObject({ code: 1, stderr: expect.stringMatching(/keys \(2\).*returns.*--overwrite/) });
  const returns = JSON.parse(listed.stdout);
  expect(returns.map(({ returnId }) => returnId)).toEqual(expect.arrayContaining(promised));
  for (const order_id of ["IMPORTED", `A${promised.length - 1}`])
    expect((await after("tools/lookup_order", { order_id })).isError).toBe(false);

  // One event, one run and one place in the inbox for each, whichever of them it had at the time.
  async function waiting() {
    const subjects = (await pagesOf(after, "approvals", "approvals")).map(({ trigger }) => trigger.subject);
    return returns.map(({ returnId }) => subjects.filter((subject) => subject === returnId).length);
  }
  await expect.poll(waiting, { timeout: 60_000, interval: 500 }).toEqual(returns.map(() => 1));
  await after(`runs/${paused.runId}/approve`, {});
  await expect.poll(async () => (await after(`runs/${paused.runId}`)).status).toBe("done");
});

it("names a wrong path, and warns that an older backup may open the stack", async () => {
  const shop = newMachine({ NATS_URL: using(await startNats()).url });
  await shop.run(["orders", "import", shop.write("o.csv", "id,status,total\nA,paid,20")]);
  const [nowhere, folder] = await Promise.all([
    shop.run(["backup", "missing/b"]),
    shop.run(["restore", "."]),
    shop.run(["backup", "b"]),
  ]);
  expect(nowhere).toMatchObject({ code: 1, stderr: expect.stringContaining("the folder missing (ENOENT)") });
  expect(nowhere.stderr).toMatch("Cannot back up NATS at");
  expect(folder).toMatchObject({ code: 1, stderr: expect.stringContaining(". is a folder") });
  const restored = await shop.run(["restore", "b", "--overwrite"]);
  expect(restored).toMatchObject({ code: 0, stderr: expect.stringContaining("the stack is open again") });
});
