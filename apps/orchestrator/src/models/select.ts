import { UserError } from "@toolbus/runtime";
import type { OrchestratorSettings } from "../settings.ts";
import type { Model } from "./model.ts";
import { type Rules, rulesModel } from "./rules.ts";

const DEFAULT_GEMINI = "google:gemini-flash-latest";
const OPENAI_URL = "https://api.openai.com/v1";

/** An assistant's `own` model, or else the one that the settings name. Throws a `UserError` when it cannot be used. */
export async function selectModel(settings: OrchestratorSettings, rules: Rules, own?: string): Promise<Model> {
  const geminiKey = settings.GOOGLE_API_KEY ?? settings.GEMINI_API_KEY;
  const name = own ?? settings.TOOLBUS_MODEL ?? (geminiKey ? DEFAULT_GEMINI : "rules");
  const chosen = `${own ? "Its model" : "TOOLBUS_MODEL"} is ${name}`;
  if (name === "rules") return rulesModel(rules);
  const id = name.slice(name.indexOf(":") + 1);
  const silenceMs = settings.TOOLBUS_MODEL_SILENCE_SECONDS * 1000;

  if (name.startsWith("openai:")) {
    const { OPENAI_API_KEY: apiKey, OPENAI_BASE_URL: baseUrl = OPENAI_URL } = settings;
    if (!apiKey && baseUrl === OPENAI_URL) {
      throw new UserError(`${chosen}. Set OPENAI_API_KEY to use OpenAI, or OPENAI_BASE_URL to use another server.`);
    }
    checkKey("OPENAI_API_KEY", apiKey);
    const { openAiModel } = await import("./openai.ts");
    return openAiModel({ id, apiKey, baseUrl, silenceMs });
  }

  if (!geminiKey) {
    throw new UserError(
      `${chosen}, which needs a key. Set GOOGLE_API_KEY${own ? "" : ", or set TOOLBUS_MODEL=rules"}.`,
    );
  }
  checkKey("GOOGLE_API_KEY", geminiKey);
  const { geminiModel } = await import("./gemini.ts");
  return geminiModel({ id, apiKey: geminiKey, baseUrl: settings.TOOLBUS_GEMINI_URL, silenceMs });
}

/** fetch would refuse such a header with a message that quotes the key. */
function checkKey(variable: string, key = ""): void {
  if (/[^!-~]/.test(key)) {
    throw new UserError(`The model's key holds a space or a character outside ASCII. Copy it again into ${variable}.`);
  }
}
