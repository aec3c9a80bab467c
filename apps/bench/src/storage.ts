import { randomBytes, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect, startFakeServer } from "@toolbus/testkit";
import { judge, print } from "./figures.ts";
import { measure } from "./rig/load.ts";
import type { Rig } from "./rig/rig.ts";

const TURN_CHARS = 1400;
const CHUNK = { chars: 4, apartMs: 5 };
const SIZES = { turns: 60, chunks: 1000, threads: 600 };

/** Random, so that nothing gains from text that repeats. */
const noise = (chars: number): string => randomBytes(chars).toString("base64url").slice(0, chars);

const eventOf = (text: string, finishReason?: string): string =>
  `data: ${JSON.stringify({ candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason }] })}\r\n\r\n`;

/**
 * What a chat, a streamed answer and a list cost in NATS, at one size and at ten times that.
 *
 * A chat goes through the OpenAI API, which sends the whole history with each turn. The list is `/v1/threads?limit=1`.
 */
export async function storage(rig: Rig, quick: boolean): Promise<void> {
  let chunks = 0;
  const model = rig.keep(
    await startFakeServer(async (_request, response) => {
      model.requests.length = 0;
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (let sent = 0; sent < chunks; sent++, await sleep(CHUNK.apartMs)) response.write(eventOf(noise(CHUNK.chars)));
      return void response.end(eventOf(chunks > 0 ? "" : noise(TURN_CHARS / 2), "STOP"));
    }),
  );
  const { machine, bridge, nats } = await rig.toolbus();
  const { url } = await machine.serve(["orchestrator"], {
    GOOGLE_API_KEY: "bench-key",
    TOOLBUS_GEMINI_URL: model.url,
    TOOLBUS_MCP_URL: bridge.url,
  });
  const jetStream = rig.keep(await inspect(nats));

  async function post(path: string, body: object): Promise<string> {
    const response = await fetch(`${url}/v1${path}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok || text.includes("RUN_ERROR")) throw new Error(text.slice(-400));
    return text;
  }
  const ask = (): Promise<string> =>
    post("/agents/default", {
      threadId: randomUUID(),
      runId: randomUUID(),
      messages: [{ role: "user", content: "Go." }],
    });

  /** JetStream's growth during `work`, against the size of the text that it stored. */
  async function growth(textBytes: number, work: () => Promise<unknown>): Promise<number> {
    const before = await jetStream.bytes();
    await work();
    // A job is acknowledged just after its last event.
    await sleep(200);
    return ((await jetStream.bytes()) - before) / textBytes;
  }

  async function chat(turns: number): Promise<void> {
    const messages: unknown[] = [];
    for (let turn = 0; turn < turns; turn++) {
      messages.push({ role: "user", content: noise(TURN_CHARS / 2) });
      messages.push(JSON.parse(await post("/chat/completions", { model: "default", messages })).choices[0].message);
    }
  }

  let listed = 0;
  for (const times of quick ? [0.1] : [1, 10]) {
    const [turns, threads] = [SIZES.turns * times, SIZES.threads * times];
    print(`At ${times}× the size:`);
    judge(
      `Bytes stored for a chat of ${turns} turns, against its text`,
      await growth(turns * TURN_CHARS, () => chat(turns)),
      { atMost: 10 },
    );
    chunks = SIZES.chunks * Math.ceil(times);
    judge(`Bytes stored for an answer of ${chunks} chunks, against its text`, await growth(chunks * CHUNK.chars, ask), {
      atMost: 10,
    });
    chunks = 0;
    listed++;
    await measure({ pids: [] }, { callers: 16, calls: threads - listed, call: ask });
    listed = threads;
    const list = async (): Promise<unknown> => (await fetch(`${url}/v1/threads?limit=1`)).json();
    judge(`NATS messages to list one of ${threads} threads`, await jetStream.countMessages(list), { atMost: 50 });
  }
}
