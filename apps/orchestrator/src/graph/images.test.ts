import { inspect } from "@toolbus/testkit";
import { expect, onTestFinished, test } from "vitest";
import { hear, responses, start } from "../stack.fixture.ts";

const SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");
const png = (fill, bytes) =>
  Buffer.concat([SIGNATURE, Buffer.alloc(bytes - SIGNATURE.length, fill)]).toString("base64");
const shot = (...images) => ({ name: "screenshot", args: { images } });
const DONE = { text: "Done." };

/** Each image of a call is `[fill, bytes]`. */
const tools = [
  {
    name: "screenshot",
    handler: ({ arguments: { images } }) => ({
      content: images.map((image) => ({ type: "image", mimeType: "image/png", data: png(...image) })),
    }),
  },
  { name: "click", annotations: {} },
];

/** For each result: its text, and the `[fill, bytes]` of the images that came with it. */
const seen = (request) =>
  responses(request).map(({ response, parts = [] }) => [
    response.result,
    ...parts.map(({ inlineData }) => {
      const bytes = Buffer.from(inlineData.data, "base64");
      return inlineData.data === png(bytes.at(-1), bytes.length) ? [bytes.at(-1), bytes.length] : "damaged";
    }),
  ]);

async function startInspected(script, variables?) {
  const stack = await start(script, { offer: { tools }, variables });
  const jetStream = await inspect(stack.nats);
  onTestFinished(() => jetStream.close());
  async function approve() {
    const { resumeAfter } = await (await stack.send("/runs/r/approve")).json();
    return hear(await fetch(`${stack.url}/v1/runs/r/events?after=${resumeAfter}`));
  }
  return { ...stack, jetStream, approve };
}

test("a 5 MB screenshot reaches the model, after a pause and in the next run too, and goes with its thread", async () => {
  const script = [{ calls: [shot([1, 5e6])] }, { calls: [{ name: "click", args: {} }] }, DONE, DONE];
  const { ask, approve, gemini, send, jetStream } = await startInspected(script);
  const { events } = await ask("Look.", { threadId: "t" });
  await approve();
  await ask("And?", { threadId: "t" });
  expect(gemini.requests.slice(1).map((request) => seen(request)[0])).toEqual(
    Array(3).fill(["[image: image/png, 5.0 MB]", [1, 5e6]]),
  );
  expect(JSON.stringify(events).length).toBeLessThan(10_000);
  expect(await jetStream.bytes()).toBeGreaterThan(5e6);
  await send("/threads/t", {}, "DELETE");
  expect(await jetStream.bytes()).toBeLessThan(10_000);
});

test("only the latest four stay, within 12 MB, and each that does not says so", async () => {
  const small = [1, 2, 3, 4, 5].map((fill) => [fill, 48_000]);
  const script = [
    { calls: [shot(...small)] },
    { calls: [shot([6, 100]), shot([7, 8_100_000])] },
    { calls: [shot([8, 7e6]), shot([9, 6e6])] },
    DONE,
  ];
  const { ask, gemini } = await startInspected(script);
  await ask();
  const [, first, second, third] = gemini.requests.map(seen);
  expect(first).toEqual([
    [
      expect.stringMatching(/^\[image: image\/png, 48 KB, left out: .*(\n\[image: image\/png, 48 KB\]){4}$/),
      ...small.slice(1),
    ],
  ]);
  expect(second).toEqual([
    [expect.stringContaining("1 of this result's images are no longer here: only the latest"), ...small.slice(2)],
    ["[image: image/png, 100 bytes]", [6, 100]],
    ["[image: image/png, 8.1 MB, left out: it is over 8 MB]"],
  ]);
  expect(third.slice(3)).toEqual([
    [expect.stringContaining("image is no longer here")],
    ["[image: image/png, 6.0 MB]", [9, 6e6]],
  ]);
});

test("the model is told when a stored image has gone", async () => {
  const { ask, approve, gemini, jetStream } = await startInspected([
    { calls: [shot([1, 1e6]), { name: "screenshot", args: { images: [] } }] },
    { calls: [{ name: "click", args: {} }] },
    DONE,
  ]);
  await ask();
  await jetStream.manager.streams.purge("KV_toolbus-run-images", { keep: 2 });
  expect((await approve()).last.result.answer).toBe("Done.");
  expect(seen(gemini.requests[2])[0]).toEqual([
    expect.stringMatching(/1\.0 MB\]\n.*no longer here: there was no room/),
  ]);
});

test("the store keeps the last 512 parts", async () => {
  const calls = Array.from({ length: 32 }, (_, n) => shot(...[0, 1, 2, 3].map((fill) => [fill, 100 + n])));
  const { ask, jetStream } = await startInspected(Array(5).fill([{ calls }, DONE]).flat());
  for (let thread = 0; thread < 5; thread++) await ask();
  expect((await jetStream.manager.streams.info("KV_toolbus-run-images")).state).toMatchObject({
    messages: 512,
    last_seq: 640,
  });
});

test("screenshots of one size that differ are progress, and not a loop", async () => {
  let fill = 0;
  const handler = () => ({ content: [{ type: "image", mimeType: "image/png", data: png(++fill, 100) }] });
  const { ask, gemini } = await start([...Array(4).fill({ calls: [shot()] }), DONE], {
    offer: { tools: [{ name: "screenshot", handler }] },
  });
  await ask();
  expect(seen(gemini.requests[4]).map(([, image]) => image)).toEqual([1, 2, 3, 4].map((n) => [n, 100]));
});

test.each([30_000, 300_000])(
  "a file of %i bytes that the structured data repeats is only named there",
  async (bytes) => {
    const [image, sound, file] = [1, 2, 3].map((fill) => png(fill, bytes));
    const content = [
      { type: "image", mimeType: "image/png", data: image },
      { type: "audio", mimeType: "audio/wav", data: sound },
      { type: "resource", resource: { uri: "file:///a.bin", blob: file } },
    ];
    const handler = () => ({ content, structuredContent: { content, url: `data:image/png;base64,${image}` } });
    const { ask, gemini } = await start([{ calls: [shot()] }, DONE], {
      offer: { tools: [{ name: "screenshot", handler }] },
    });
    expect(JSON.stringify((await ask()).events).length).toBeLessThan(10_000);
    const size = `${bytes / 1000} KB`;
    const markers = [
      `[image: image/png, ${size}]`,
      "[audio not shown]",
      `[resource not shown: file:///a.bin, ${size}]`,
    ];
    expect(seen(gemini.requests[1])).toEqual([[markers.join("\n"), [1, bytes]]]);
    expect(responses(gemini.requests[1])[0].response.data).toMatchObject({
      content: [{ data: markers[0] }, { data: markers[1] }, { resource: { blob: markers[2] } }],
      url: markers[0],
    });
  },
);

test.each(["image/svg+xml", "image/gif"])(
  "an %s, which the model cannot be sent, pushes out no PNG",
  async (mimeType) => {
    const pngs = [1, 2, 3, 4].map((fill) => [fill, 100]);
    function handler(call) {
      const { content } = tools[0].handler(call);
      return { content: [...content, { type: "image", mimeType, data: btoa("other") }] };
    }
    const { ask, gemini } = await start([{ calls: [shot(...pngs)] }, { calls: [shot()] }, DONE], {
      offer: { tools: [{ name: "screenshot", handler }] },
    });
    await ask();
    expect(seen(gemini.requests[2])).toEqual([
      [expect.any(String), ...pngs],
      [expect.stringMatching(/only image\/png.* can be sent/)],
    ]);
  },
);

test("a model that refuses images in its own words is sent none for the rest of the run, after a pause too", async () => {
  const refusal = { error: { code: 400, message: "That is not for me." } };
  const click = { calls: [{ name: "click", args: {} }] };
  const script = [{ calls: [shot([1, 100])] }, refusal, { calls: [shot([2, 100])] }, click, DONE, DONE];
  const { ask, approve, gemini } = await startInspected(script);
  await ask("Look.", { threadId: "t" });
  expect((await approve()).last.result.answer).toBe("Done.");
  await ask("And now?", { threadId: "t" });
  expect(gemini.requests.map((request) => seen(request).flatMap(([, ...images]) => images).length)).toEqual([
    0, 1, 0, 0, 0, 2,
  ]);
});
