import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { startFakeOpenAi } from "@toolbus/testkit/fakes/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { ask, askOf, modelOf, ONCE, QUESTION } from "./model.fixture.ts";

const png = (mark) => ({ mimeType: "image/png", data: btoa(`\x89PNG\r\n${mark}`) });
const [A, B, C] = ["a", "b", "c"].map(png);
const SVG = { mimeType: "image/svg+xml", data: btoa("<svg/>") };
const DAMAGED = { mimeType: "image/png", data: btoa("not a picture") };
const MARKER = "[image: image/png, 1 KB]";
const url = ({ mimeType, data }) => `data:${mimeType};base64,${data}`;
const OK = { deltas: [{ content: "Seen." }] };
const refuse = (status, message) => ({ http: { status, body: { error: { message } } } });

/** One turn, with a call for each list of images. */
const history = (...results) => [
  QUESTION,
  new AIMessage({ content: "", tool_calls: results.map((_, at) => ({ id: `c${at}`, name: "shot", args: {} })) }),
  ...results.map(
    (images, at) => new ToolMessage({ tool_call_id: `c${at}`, content: MARKER, additional_kwargs: { images } }),
  ),
];

const sentIn = ({ messages }) =>
  messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap((part) => part.image_url?.url ?? []);
const resultsIn = ({ messages }) =>
  messages.filter(({ role }) => role === "tool").map(({ content }) => JSON.parse(content));

async function using(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

describe("chat completions", () => {
  test("get a turn's images in one user message after all of its results", async () => {
    const { variables, requests, refusals } = await using(startFakeOpenAi([OK]));
    await ask(variables, { messages: history([A], [], [B]) });
    const { messages } = requests[0];
    expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "tool", "tool", "user"]);
    expect(messages.at(-1).content[0].text).toMatch(/call 1 \(shot\), call 3 \(shot\).*not the user's words/);
    expect(sentIn(requests[0])).toEqual([A, B].map(url));
    expect(resultsIn(requests[0])[0]).toEqual({ result: MARKER });
    expect(refusals).toEqual([]);
  });

  test.each(["openai", "llama.cpp", "ollama", "vllm", "deepseek", "openrouter", "dashscope"])(
    "of a model for text alone at %s are told of the image, and are sent none again",
    async (dialect) => {
      const { variables, requests } = await using(startFakeOpenAi([OK, OK], { dialect, images: 0 }));
      const model = await modelOf(variables);
      const request = { messages: history([A]), ...ONCE };
      expect((await askOf(model, request)).message.text).toBe("Seen.");
      expect(sentIn(requests[0])).toEqual([url(A)]);
      expect(requests.at(-1).messages.at(-1).role).toBe("tool");
      expect(resultsIn(requests.at(-1))).toEqual([
        { result: MARKER, notice: expect.stringMatching(/cannot see image 1/) },
      ]);
      expect((await askOf(model, request)).retries).toEqual([]);
    },
  );

  test("keep to the number of images that the server states", async () => {
    const { variables, requests } = await using(startFakeOpenAi([OK, OK], { dialect: "vllm", images: 2 }));
    const model = await modelOf(variables);
    await askOf(model, { messages: history([A], [B, C]) });
    await askOf(model, { messages: history([A], [B, C]) });
    expect(requests.map(sentIn)).toEqual([[A, B, C].map(url), [B, C].map(url), [B, C].map(url)]);
    expect(resultsIn(requests[2]).map(({ notice }) => notice)).toEqual([expect.stringMatching(/latest/), undefined]);
  });

  test("go on without a damaged image, and still send the next", async () => {
    const { variables, requests } = await using(startFakeOpenAi([OK, OK]));
    const model = await modelOf(variables);
    await askOf(model, { messages: history([DAMAGED]) });
    await askOf(model, { messages: history([DAMAGED], [A]) });
    expect(requests.map(sentIn)).toEqual([[url(DAMAGED)], [], [DAMAGED, A].map(url), [url(A)]]);
  });

  test("of a model that has seen images still get the one that follows a damaged one in its run", async () => {
    const { variables, requests } = await using(startFakeOpenAi([OK, OK, OK]));
    const model = await modelOf(variables);
    await askOf(model, { messages: history([A]) });
    const { message } = await askOf(model, { messages: history([DAMAGED]) });
    await askOf(model, { messages: [...history([DAMAGED]), message, ...history([B]).slice(1)] });
    expect(requests.map(sentIn)).toEqual([[url(A)], [url(DAMAGED)], [], [url(B)]]);
  });

  test("keep the image through one bare 500, and give it up after a second", async () => {
    const broken = refuse(500, "Internal Server Error");
    const { variables, requests } = await using(startFakeOpenAi([broken, broken, OK]));
    await ask(variables, { messages: history([A]) });
    expect(requests.map(sentIn)).toEqual([[url(A)], [url(A)], []]);
  });

  test("report a refusal that has another cause", async () => {
    const { variables, requests } = await using(
      startFakeOpenAi([refuse(401, "No."), refuse(400, "Odd."), refuse(400, "Odd.")]),
    );
    await expect(ask(variables, { messages: history([A]) })).rejects.toMatchObject({ code: "model_bad_key" });
    expect(requests).toHaveLength(1);
    await expect(ask(variables, { messages: history([A]) })).rejects.toThrow(/refused the request.*Odd/);
  });

  test("leave a request that is too long for the graph to shorten", async () => {
    const { variables, requests } = await using(startFakeOpenAi([OK], { window: 1000 }));
    const messages = history([png("x".repeat(9000))]);
    await expect(ask(variables, { messages })).rejects.toMatchObject({ code: "model_context_exceeded" });
    expect(requests).toHaveLength(1);
  });

  test("show the image to a model whose roles must alternate", async () => {
    const { variables, requests } = await using(startFakeOpenAi([OK], { dialect: "vllm-alternating" }));
    await ask(variables, { messages: [...history([A]), new HumanMessage("And?")] });
    expect(requests.at(-1).messages.map(({ role }) => role)).toEqual(["system", "user"]);
    expect(requests.at(-1).messages[1].content[0].text).toMatch(/Weather\?[^]*1 KB[^]*And\?/);
    expect(sentIn(requests.at(-1))).toEqual([url(A)]);
  });

  test("get word of an image of another type, in place of it", async () => {
    const { variables, requests, refusals } = await using(startFakeOpenAi([OK]));
    await ask(variables, { messages: history([A, SVG]) });
    expect(sentIn(requests[0])).toEqual([url(A)]);
    expect(resultsIn(requests[0])[0].notice).toMatch(/^You cannot see image 2 of this result: only image\/png/);
    expect(refusals).toEqual([]);
  });
});

describe("the Responses API", () => {
  const output = [{ type: "message", content: [{ text: "Seen." }] }];
  const request = { messages: history([A], []), tools: [{ name: "shot", inputSchema: { type: "object" } }] };

  test("gets an image in its call's output", async () => {
    const server = await using(startFakeOpenAi([{ output }], { dialect: "openai-reasoning" }));
    await ask(server.variables, request);
    const text = JSON.stringify({ result: MARKER });
    expect(server.responsesRequests.map(({ input }) => input.slice(-2).map((item) => item.output))).toEqual([
      [
        [
          { type: "input_text", text },
          { type: "input_image", image_url: url(A) },
        ],
        text,
      ],
    ]);
  });

  test("is told of an image that its model refuses", async () => {
    const server = await using(startFakeOpenAi([{ output }], { dialect: "openai-reasoning", images: 0 }));
    await ask(server.variables, request);
    expect(server.responsesRequests.at(-1).input.at(-2).output).toMatch(/cannot see image 1/);
  });
});

describe("Gemini", () => {
  const apart = { role: "user", parts: [{ text: expect.stringContaining("call 1 (shot)") }, { inlineData: A }] };

  test("gets an image inside its function's response, and word of a GIF", async () => {
    const { variables, requests, refusals } = await using(startFakeGemini([{ text: "Seen." }]));
    await ask(variables, { messages: history([A], [{ mimeType: "image/gif", data: btoa("GIF89a") }]) });
    const [first, second] = requests[0].contents.at(-1).parts.map((part) => part.functionResponse);
    expect(first.parts).toEqual([{ inlineData: A }]);
    expect(second.parts).toBeUndefined();
    expect(second.response.notice).toMatch(/cannot see image 1/);
    expect(refusals).toEqual([]);
  });

  test("2.x gets it in a turn after the responses", async () => {
    const { variables, requests, refusals } = await using(startFakeGemini([{ text: "Seen." }]));
    await ask({ ...variables, TOOLBUS_MODEL: "google:gemini-2.5-flash" }, { messages: history([A], []) });
    expect(requests[0].contents.at(-1)).toEqual(apart);
    expect(refusals).toEqual([]);
  });

  test("under an alias gets it that way once it has refused the other", async () => {
    const error = { code: 400, message: "Multimodal function responses are not supported for this model." };
    const { variables, requests } = await using(startFakeGemini([{ error }, { text: "Seen." }, { text: "Seen." }]));
    const model = await modelOf(variables);
    await askOf(model, { messages: history([A]) });
    await askOf(model, { messages: history([A]) });
    expect(requests.slice(1).map(({ contents }) => contents.at(-1))).toEqual([apart, apart]);
  });

  test("goes on without a damaged image", async () => {
    const { variables, requests, refusals } = await using(startFakeGemini([{ text: "Unseen." }]));
    await ask(variables, { messages: history([DAMAGED]) });
    expect(refusals).toEqual(["Unable to process input image."]);
    expect(requests[1].contents.at(-1).parts[0].functionResponse.response.notice).toMatch(/cannot see image 1/);
  });
});
