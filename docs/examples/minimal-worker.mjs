import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "nats";

const [name, id] = ["timer", randomUUID()];
const subject = `toolbus.v1.main.${name}.wait`;
const tool = {
  name: "wait",
  description: "Waits for up to 30 seconds.",
  inputSchema: {
    type: "object",
    properties: { ms: { type: "integer", minimum: 0, maximum: 30000 } },
    required: ["ms"],
  },
  annotations: { readOnlyHint: true },
};
const text = (words) => ({ content: [{ type: "text", text: words }] });

async function run(message) {
  const { ms } = message.json().arguments ?? {};
  if (!Number.isInteger(ms) || ms < 0 || ms > 30000) throw new Error("ms must be a whole number from 0 to 30000.");
  process.stdout.write(`Waiting ${ms} ms.\n`);
  await sleep(ms);
  return text(`Waited ${ms} ms.`);
}

const nats = await connect({ servers: process.env.NATS_URL, maxReconnectAttempts: -1, reconnectTimeWait: 500 });

// Take calls.
const running = new Set();
const calls = nats.subscribe(subject, {
  queue: "toolbus",
  callback(_error, message) {
    const call = run(message)
      .catch((error) => ({ ...text(error.message), isError: true }))
      .then((result) => message.respond(JSON.stringify({ result })))
      .finally(() => running.delete(call));
    running.add(call);
  },
});

// Be found.
let endpoints = [{ name: tool.name, subject, metadata: { "toolbus.tool": JSON.stringify(tool) } }];
const identity = { name, id, version: "1.0.0", metadata: { "toolbus.protocol": "1" } };
const answers = {
  PING: () => JSON.stringify({ type: "io.nats.micro.v1.ping_response", ...identity }),
  INFO: () => JSON.stringify({ type: "io.nats.micro.v1.info_response", ...identity, endpoints }),
};
for (const [verb, answer] of Object.entries(answers)) {
  for (const scope of ["", `.${name}`, `.${name}.${id}`]) {
    nats.subscribe(`$SRV.${verb}${scope}`, { callback: (_error, message) => message.respond(answer()) });
  }
}
const announce = () => nats.publish("toolbus.v1.announce", answers.INFO());
async function announceAgain() {
  for await (const { type } of nats.status()) if (type === "reconnect") announce();
}
announce();
void announceAgain();

// Leave.
async function leave() {
  endpoints = [];
  announce();
  await calls.drain();
  await Promise.all(running);
  await nats.drain();
}
process.once("SIGTERM", () => void leave());

await nats.flush();
process.stdout.write("Ready.\n");
