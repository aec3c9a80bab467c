import { duration, flag, httpUrl, origin, type Settings, text, wholeNumber } from "@toolbus/runtime/settings";
import { z } from "zod";

const MODEL = "must be rules, google:MODEL_ID or openai:MODEL_ID";
export const modelName = z.string(MODEL).regex(/^(rules|(google|openai):\S+)$/, MODEL);

export const orchestratorSettings = z.object({
  TOOLBUS_MODEL: modelName
    .optional()
    .describe("`google:ID`, `openai:ID` or `rules`. The default is Gemini if its key is set, else `rules`."),
  TOOLBUS_FORCE_MODEL: flag.describe("Every assistant uses that model, whatever its own `model`."),
  TOOLBUS_CONTEXT_CHARS: wholeNumber(2000, 4_000_000)
    .default(300_000)
    .describe(
      "Characters of history that the model sees. The oldest exchanges go first; if the last alone is too " +
        "long, its tool results are shortened.",
    ),
  TOOLBUS_TOOL_SEARCH_THRESHOLD: wholeNumber(0, 100_000)
    .default(50)
    .describe("With more tools than this, an assistant's model searches for them instead of getting every definition."),
  TOOLBUS_THREAD_TTL: duration
    .prefault("30d")
    .describe(
      "How long a thread is kept after its last use: up to 9999 and `s`, `m`, `h` or `d`. A shorter time " +
        "takes effect when `up` or `orchestrator` starts.",
    ),
  TOOLBUS_EVENT_TTL: duration.prefault("365d").describe("How long events are kept, written like `TOOLBUS_THREAD_TTL`."),
  TOOLBUS_MODEL_SILENCE_SECONDS: wholeNumber(1, 3600)
    .default(120)
    .describe("How long a model may send nothing. A run may take five times this, and at least 10 minutes."),
  GOOGLE_API_KEY: text.describe("The key for Gemini."),
  GEMINI_API_KEY: text.describe("The same, when `GOOGLE_API_KEY` is unset."),
  OPENAI_BASE_URL: httpUrl("http://127.0.0.1:11434/v1")
    .optional()
    .describe("The base URL of a server of chat completions, usually ending in `/v1`. The default is OpenAI's own."),
  OPENAI_API_KEY: text.describe("The key for an `openai:` model."),
  TOOLBUS_GEMINI_URL: origin("https://generativelanguage.googleapis.com").describe("Gemini's origin."),
  TOOLBUS_ASSISTANTS: text.describe(
    "A YAML or JSON file of your own assistants: a list, alone or under `assistants`. It is read at start-up. Give " +
      "every orchestrator the same file, and under Compose mount it.",
  ),
  TOOLBUS_TRIGGERS: text.describe(
    "A file of triggers and webhooks. Under Compose, mount it and pass the variables that it names.",
  ),
});

export type OrchestratorSettings = Settings & z.infer<typeof orchestratorSettings>;
