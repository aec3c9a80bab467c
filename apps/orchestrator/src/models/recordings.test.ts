import { readdirSync } from "node:fs";
import { hasSharedData, sharedPath } from "@toolbus/testkit";
import { startFakeGemini } from "@toolbus/testkit/fakes/gemini";
import { startFakeOpenAi } from "@toolbus/testkit/fakes/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { afterCalls, ask, ONCE } from "./model.fixture.ts";

// There is no recording from the Responses API, vLLM or DashScope, and none with an image: those meet only the fakes.
// Each outcome is an error's code and message, the calls with their arguments, or the answer.
const GEMINI = {
  "recorded/error-400-invalid-key.json": /^model_bad_key .*GOOGLE_API_KEY/,
  "recorded/error-404-removed-model.json": /^model_not_found .*retired/,
  "recorded/error-429-retry-info.json": /^model_quota .*in 49s/,
  "recorded/finish-safety-1.5.json": /^model_blocked .*SAFETY/,
  "recorded/max-tokens-3.5.sse": /^The\n\n.*output limit/,
  "recorded/max-tokens-no-parts-2.5-pro.json": /^model_no_answer .*MAX_TOKENS/,
  "recorded/max-tokens-only-thought-3.5.json": /^model_no_answer .*MAX_TOKENS/,
  "recorded/max-tokens-text-2.5.json": /^The capital of France is\n\n.*output limit/,
  "recorded/parallel-calls-2.5.json": /^weather{.*13.4050"} best_language_to_learn{}$/,
  "recorded/parallel-calls-3-flash.json": /^(generate_topic{} ?){3}$/,
  "recorded/parallel-calls-answer-2.5.json": /^The weather in Berlin.*Ruby\.$/,
  "recorded/text-3.5.sse": /^Hello/,
  "recorded/thoughts-then-long-text-2.5-pro.sse": /^(?!.*Clarifying User Goals).*might not see you\.$/s,
  "recorded/thoughts-then-tool-call-3.5.sse": /^best_country{.+}$/,
  "recorded/tool-answer-3.5.json": /^363\.89$/,
  "recorded/tool-answer-3.5.sse": /^363\.89$/,
  "recorded/tool-answer-without-ids-3.1-pro.json": /^The current weather in Berlin is 15°C/,
  "recorded/tool-call-3.5.sse": /^square_root{"number":132413}$/,
  "recorded/tool-call-3.6.json": /^load_capability{"id":"refunds"}$/,
  "recorded/tool-call-thought-signature-3.5.json": /^square_root{"number":132413}$/,
  "secondhand/error-400-missing-thought-signature.json": /^model_refused .*thought_signature/,
  "secondhand/error-400-thinking-level-minimal.json": /^model_refused .*Thinking level/,
  "secondhand/error-400-unsupported-schema-keyword.message.txt": /^model_refused .*exclusiveMinimum/,
  "secondhand/error-404-retired-model.json": /^model_not_found .*retired/,
  "secondhand/error-503-high-demand.json": /^model_unavailable .*high demand/,
  "secondhand/firebase-mock-empty-candidates.json": /^model_interrupted .*Ask again/,
  "secondhand/firebase-mock-empty-content.json": /^model_interrupted .*Ask again/,
  "secondhand/firebase-mock-error-400-user-location.json":
    /^model_refused .*location is not supported for the API use\.$/,
  "secondhand/firebase-mock-error-mid-stream.sse": /^model_interrupted .*broke off/,
  "secondhand/firebase-mock-no-content-finish-other.json": /^model_no_answer .*OTHER/,
  "secondhand/firebase-mock-prompt-blocked.json": /^model_blocked .*SAFETY/,
  "secondhand/firebase-mock-prompt-blocked.sse": /^model_blocked .*SAFETY/,
  "secondhand/firebase-mock-text-utf8.sse": /^秋风瑟瑟[^\ufffd]+领悟秋天的哲/,
};

const OPENAI = {
  "recorded/gpustack-tool-call.json": /^weather{.*13.4050"}$/,
  "recorded/ollama-parallel-calls.json": /^weather{.+} best_language_to_learn{}$/,
  "recorded/ollama-tool-answer.json": /^The current weather in Berlin.*15°C/,
  "recorded/ollama-tool-answer.sse": /^The .*Berlin.*15°C/s,
  "recorded/ollama-tool-call.json": /^weather{.*52.5200.*}$/,
  "recorded/ollama-tool-call.sse": /^weather{.*52.5200.*}$/,
  "recorded/openai-error-404-model.json": /^model_not_found .*TOOLBUS_MODEL/,
  "recorded/openai-parallel-calls.json": /^delete_file{"path":".env"} create_file{"path":"test.txt"}$/,
  "recorded/openai-parallel-calls.sse": /^get_country{} get_product_name{}$/,
  "recorded/openai-tool-call-fragments.sse": /^get_weather{"city":"Mexico City"}$/,
};

describe.skipIf(!hasSharedData).each([
  ["gemini", GEMINI, startFakeGemini, { text: "Done." }],
  ["openai-compatible", OPENAI, startFakeOpenAi, { deltas: [{ content: "Done." }] }],
])("%s", (folder, outcomes, startFake, done) => {
  test("has an outcome for every reply", () => {
    const replies = readdirSync(sharedPath(folder), { recursive: true }).filter(
      (name) => /\/.*\./.test(name) && !/\.(md|request\.json)$/.test(name),
    );
    expect(new Set(Object.keys(outcomes))).toEqual(new Set(replies));
  });

  test.each(Object.entries(outcomes))("%s gives %s", async (recording, outcome) => {
    const fake = await startFake([{ recording }, done]);
    onTestFinished(() => fake.close());
    const converse = async () => {
      const { message, texts } = await ask(fake.variables, ONCE);
      expect(texts.join("")).toBe(message.text);
      const next = await ask(fake.variables, { messages: await afterCalls(message) });
      expect(next.message.text).toBe("Done.");
      return message.tool_calls.map(({ name, args }) => name + JSON.stringify(args)).join(" ") || message.text;
    };
    expect(await converse().catch(({ code, message }) => `${code} ${message}`)).toMatch(outcome);
    expect(fake.refusals).toEqual([]);
  });
});
