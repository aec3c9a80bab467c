import { duration, flag, httpUrl, origin, type Settings, text, wholeNumber } from "@toolbus/runtime/settings";
import { z } from "zod";

const MODEL = "must be rules, google:MODEL_ID or openai:MODEL_ID";
export const modelName = z.string(MODEL).regex(/^(rules|(google|openai):\S+)$/, MODEL);

export const orchestratorSettings = z.object({
  TOOLBUS_MODEL: modelName.optional(),
  TOOLBUS_FORCE_MODEL: flag,
  TOOLBUS_CONTEXT_CHARS: wholeNumber(2000, 4_000_000).default(300_000),
  TOOLBUS_TOOL_SEARCH_THRESHOLD: wholeNumber(0, 100_000).default(50),
  TOOLBUS_THREAD_TTL: duration.prefault("30d"),
  TOOLBUS_EVENT_TTL: duration.prefault("365d"),
  TOOLBUS_MODEL_SILENCE_SECONDS: wholeNumber(1, 3600).default(120),
  GOOGLE_API_KEY: text,
  GEMINI_API_KEY: text,
  OPENAI_BASE_URL: httpUrl("http://127.0.0.1:11434/v1").optional(),
  OPENAI_API_KEY: text,
  TOOLBUS_GEMINI_URL: origin("https://generativelanguage.googleapis.com"),
  TOOLBUS_ASSISTANTS: text,
  TOOLBUS_TRIGGERS: text,
});

export type OrchestratorSettings = Settings & z.infer<typeof orchestratorSettings>;
