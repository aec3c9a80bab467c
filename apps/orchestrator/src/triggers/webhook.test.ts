import { startFakeServer } from "@toolbus/testkit";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { REVIEW, startScene } from "./triggers.fixture.ts";

const SECRET = `whsec_${Buffer.alloc(32, "key").toString("base64")}`;

async function receiver(handler = () => ({}), more = {}) {
  const server = await startFakeServer(handler);
  onTestFinished(() => server.close());
  const hook = { name: "hook", on: "ticket.*", webhook: `${server.url}/in?token=hush`, secret: SECRET, ...more };
  return { ...server, hook, subjects: () => server.requests.map(({ body }) => JSON.parse(body).subject) };
}

test("events arrive in order as signed CloudEvents, once with two replicas", async () => {
  const [{ replica, emit }, { hook, requests }] = await Promise.all([startScene(), receiver()]);
  await Promise.all([replica([hook]), replica([hook])]);
  const sent = [];
  for (let n = 0; n < 20; n++) sent.push(await emit("ticket.opened", { subject: `退貨 ${n}`, data: { n } }));
  await expect.poll(() => requests.length).toBe(20);
  expect(requests.map(({ body, headers }) => new Webhook(SECRET).verify(body, headers))).toEqual(sent);
  expect(new Set(requests.map(({ headers }) => headers["webhook-id"])).size).toBe(20);
  expect(requests[0].headers["content-type"]).toBe("application/cloudevents+json; charset=utf-8");
  expect(requests[0].url.search).toBe("?token=hush");
});

test("an event that is refused is tried again under its id, by the next replica too, before any later one", async () => {
  let status = 500;
  const [{ replica, emit }, { hook, requests, subjects }] = await Promise.all([
    startScene(),
    receiver(() => ({ status })),
  ]);
  const first = await replica([hook]);
  for (const subject of ["a", "b"]) await emit("ticket.opened", { subject });
  await expect.poll(() => requests.length).toBe(2);
  await first.close();
  status = 204;
  await replica([hook]);
  await expect.poll(() => subjects().join("")).toMatch(/^aaa+b$/);
  expect(new Set(requests.map(({ headers }) => headers["webhook-id"])).size).toBe(2);
});

test("a redirect is not followed, and giving up is an event without the URL or the secret", async () => {
  const elsewhere = await receiver();
  const moved = () => ({ status: 307, headers: { location: elsewhere.url } });
  const { hook, subjects } = await receiver(moved, { on: "*", giveUpAfter: "1s" });
  const { replica, emit, events } = await startScene();
  await replica([hook]);
  const sent = [await emit("ticket.opened", { subject: "a" }), await emit("ticket.opened", { subject: "b" })];
  await expect
    .poll(() => events("toolbus.trigger.failed"))
    .toMatchObject(sent.map(({ id }) => ({ subject: "hook", data: { reason: "HTTP 307", event: { id } } })));
  expect(JSON.stringify(await events("toolbus.trigger.failed"))).not.toMatch(/hush|whsec/);
  await emit("ticket.opened", { subject: "c" });
  // It is not sent its own reports.
  await expect.poll(() => subjects().join("")).toMatch(/^aab+c+$/);
  expect(elsewhere.requests).toEqual([]);
});

test("a receiver that hangs holds up nothing else, and an endless reply is not read", async () => {
  const hung = await receiver(() => undefined, { name: "hung" });
  const endless = await receiver((_request, response) => void response.writeHead(200).write("more"));
  const { replica, emit, expectRuns } = await startScene();
  await replica([hung.hook, endless.hook, REVIEW]);
  for (const subject of ["a", "b"]) await emit("ticket.opened", { subject });
  await expectRuns(["a", "b"]);
  await expect.poll(endless.subjects).toEqual(["a", "b"]);
  await expect.poll(hung.subjects).toEqual(["a"]);
});
