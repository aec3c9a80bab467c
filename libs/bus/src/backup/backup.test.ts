import { gzipSync } from "node:zlib";
import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { connect } from "nats";
import { expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { all, deferred, startClusterFleet, startFleet } from "../fleet.fixture.ts";
import { readArchive, writeArchive } from "./archive.ts";

const text = { version: 1, schema: z.string() };
const notes = { ...text, name: "notes" };
const logs = { ...text, name: "run-logs" };
const jobs = {
  name: "jobs",
  version: 1,
  schema: z.object({ owner: z.string(), bytes: z.int() }),
  redeliverAfterMs: 5000,
};

const backUp = (bus) => buffer(bus.backUp(() => undefined));
const framesIn = (file) => all(readArchive(Readable.from([file])));
const fileOf = (frames) => buffer(writeArchive(Readable.from(frames)));

async function restore(fleet, file, options = {}) {
  const bus = await fleet.connect();
  return bus.restore(Readable.from([file]), { overwrite: false, signal: new AbortController().signal, ...options });
}

async function streamsOf({ nats }) {
  const connection = await connect({ servers: nats.url.split(",") });
  onTestFinished(() => connection.close());
  return (await connection.jetstreamManager()).streams;
}

async function fleetWithNote(note) {
  const fleet = await startFleet();
  const bus = await fleet.connect();
  const bucket = await bus.bucket(notes);
  await bucket.put("a", note);
  return { fleet, bus, bucket };
}

const noteIn = async (fleet) => (await (await (await fleet.connect()).bucket(notes)).get("a"))?.value;

it("refuses a file that is cut or changed at any byte, or has more after its end", async () => {
  const frames = [
    { type: "start", createdAt: "2030-01-01T00:00:00.000Z", nats: "2.9.10" },
    { type: "bytes", bytes: Buffer.from("京都") },
    { type: "end", revisions: {} },
  ];
  const file = await fileOf(frames);
  expect(await all(readArchive(Readable.from([...file].map((byte) => Buffer.of(byte)))))).toEqual(frames);
  for (let at = 0; at < file.length; at++) {
    await expect(framesIn(file.subarray(0, at))).rejects.toThrow(/empty|not a Toolbus backup|truncated/);
    await expect(framesIn(file.map((byte, index) => (index === at ? byte ^ 1 : byte)))).rejects.toThrow(/backup/);
  }
  await expect(framesIn(Buffer.concat([file, file]))).rejects.toThrow("damaged");
});

it("moves every kind of store to three nodes and back, without caches and others' streams", async () => {
  const { fleet, bus, bucket } = await fleetWithNote("京都");
  await (await bus.journal(logs)).append("run", "first", 0);
  await (await bus.queue(jobs)).add("job", { owner: "ann", bytes: 1 });
  await bus.events.record({ type: "test.made", caller: undefined });
  await (await bus.bucket({ ...text, name: "cache" })).put("a", "b");
  await (await streamsOf(fleet)).add({ name: "toolbus-theirs", subjects: ["theirs"] });
  const parts = [];
  for await (const part of bus.backUp(() => undefined)) {
    parts.push(part);
    if (part.includes('"name":"toolbus-run-logs"')) await bucket.put("late", "after its snapshot");
  }

  const cluster = await startClusterFleet();
  const stores = ["events", "jobs", "notes", "run-logs"];
  expect(await restore(cluster, Buffer.concat(parts))).toMatchObject({ stores, replicas: 3 });
  const { config, cluster: copies } = await (await streamsOf(cluster)).info("KV_toolbus-notes");
  expect([config.num_replicas, config.allow_direct, copies.replicas.length]).toEqual([3, false, 2]);

  await restore(fleet, await backUp(await cluster.connect()), { overwrite: true });
  const back = await fleet.connect();
  expect(await (await back.bucket(notes)).getMany(["a", "late"])).toEqual(["京都", "after its snapshot"]);
  expect(await all((await back.journal(logs)).read("run"))).toEqual([{ value: "first", revision: 1 }]);
  expect(await all(back.events.read())).toMatchObject([{ value: { type: "test.made" } }]);
  const taken = deferred();
  const handle = async (job) => (taken.open(job), "done");
  const consumer = await (await back.queue(jobs)).work({ concurrency: 1, budget: back.budget, handle });
  expect(await taken.opened).toEqual({ owner: "ann", bytes: 1 });
  await consumer.close();
  expect(await all((await streamsOf(fleet)).names())).toEqual(
    expect.arrayContaining(["toolbus-theirs", "KV_toolbus-cache"]),
  );
});

it("keeps what is written while a snapshot is being read, at the same revisions", async () => {
  const { fleet, bus, bucket } = await fleetWithNote("first");
  // More than NATS sends ahead, so that it has not come to the last keys when they change.
  for (let at = 0; at < 16; at++) await bucket.put(["large", String(at)], randomBytes(600_000).toString("base64"));
  await Promise.all(["head", "deleted"].map((key) => bucket.put(key, "old")));
  const parts = [];
  for await (const part of bus.backUp(() => undefined)) {
    if (parts.push(part) !== 4) continue;
    for (const value of ["newer", "newest"]) await bucket.put("head", value);
    await bucket.delete("deleted");
    await bucket.put("erased", "soon");
    await bucket.erase("erased");
    await (await bus.journal(logs)).append("run", "in a new store", 0);
  }
  expect(await all(bucket.oldestFirst([]))).toHaveLength(18);
  const [head, next] = [await bucket.get("head"), await bucket.put("next", "")];

  await restore(fleet, Buffer.concat(parts), { overwrite: true });
  const after = await fleet.connect();
  const restored = await after.bucket(notes);
  expect([await restored.get("head"), await restored.get("deleted")]).toEqual([head, undefined]);
  expect(await restored.keys([])).toHaveLength(19);
  expect(await restored.put("next", "")).toBe(next);
  expect(await all((await after.journal(logs)).read("run"))).toHaveLength(1);
});

it("changes nothing for a bad file, or when data is in the way", async () => {
  const { fleet, bus, bucket } = await fleetWithNote("then");
  const file = await backUp(bus);
  await bucket.put("a", "now");
  const [start, ...rest] = await framesIn(file);
  const refusals = [
    [file.subarray(0, -1), /truncated.*Nothing was changed/],
    [Buffer.from("id,total\n"), /not a Toolbus backup/],
    [gzipSync(file), /compressed.*gzip -dc/],
    [Buffer.from("toolbus-backup 2\n"), /format 2, not 1. Upgrade Toolbus/],
    [await fileOf([{ ...start, nats: "10.0.0" }, ...rest]), /Use NATS 10.0 or newer/],
  ];
  for (const [bad, why] of refusals) await expect(restore(fleet, bad, { overwrite: true })).rejects.toThrow(why);
  await expect(restore(fleet, file)).rejects.toThrow(/entries in notes \(1\).*--overwrite. Nothing was changed/);
  expect((await bucket.get("a")).value).toBe("now");
  expect(await all((await streamsOf(fleet)).names())).toEqual(["KV_toolbus-notes"]);
});

it("lets nobody use an interrupted restore, and finishes it when run again", async () => {
  const { fleet, bus } = await fleetWithNote("then");
  const file = await backUp(bus);
  await (await bus.bucket({ ...text, name: "later" })).put("a", "b");
  const [interruption, rival] = [new AbortController(), deferred()];
  const bystander = await fleet.connect();
  bystander.listen("restore-begun", () => {
    rival.open(restore(fleet, file).catch(String));
    interruption.abort();
  });
  await expect(restore(fleet, file, { overwrite: true, signal: interruption.signal })).rejects.toThrow(
    /interrupted.*only in part.*Run the restore again/,
  );
  expect(await rival.opened).toMatch("Another restore is running");
  expect(bus.unready()).toMatch("being restored");
  await expect(noteIn(fleet)).rejects.toThrow("run `toolbus restore` again");
  await expect(backUp(bystander)).rejects.toThrow("not whole");
  await bystander.close();

  await restore(fleet, file);
  expect([await noteIn(fleet), await (await fleet.connect()).hasBucket("later")]).toEqual(["then", false]);
  await expect(bus.lost).rejects.toThrow("replaced from a backup");
});
