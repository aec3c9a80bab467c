import type { Catalogue } from "@toolbus/bus";
import type { AgentDefaults } from "@toolbus/orchestrator";
import { type Assistant, mayUse } from "@toolbus/orchestrator/assistant";
import { languageOf } from "@toolbus/runtime";
import { dayAt, localTimeZone } from "@toolbus/runtime/dates";
import { matchesGlob } from "@toolbus/runtime/glob";
import type { Project } from "./read.ts";

const MAX_NAMED_TOOLS = 12;

const PLAIN: Assistant = {
  name: "default",
  description: "Uses every live tool.",
  prompt: "You are a helpful assistant with tools.",
};

const NO_MODEL = {
  en: "No language model is set, so I cannot answer. Put GOOGLE_API_KEY, or TOOLBUS_MODEL and its server, in .env and start Toolbus again. Tools work without one: try them with `toolbus call`.",
  "zh-CN":
    "尚未设置语言模型，所以无法回答。请在 .env 中填入 GOOGLE_API_KEY，或 TOOLBUS_MODEL 及其服务器，再重新启动 Toolbus。工具不需要模型，可用 `toolbus call` 试用。",
  "zh-TW":
    "尚未設定語言模型，所以無法回答。請在 .env 中填入 GOOGLE_API_KEY，或 TOOLBUS_MODEL 及其伺服器，再重新啟動 Toolbus。工具不需要模型，可用 `toolbus call` 試用。",
};

export const assistantsOf = ({ assistants }: Project): Assistant[] => (assistants.length > 0 ? assistants : [PLAIN]);

/** By default in this machine's zone, which `TZ` sets. The time is to the hour, so that a server can reuse the prompt that it has read. */
function dateNote(now: Date, timeZone = localTimeZone()): string {
  const weekday = now.toLocaleDateString("en", { weekday: "long", timeZone });
  const hour = `${now.toLocaleTimeString("en", { hour: "2-digit", hourCycle: "h23", timeZone })}:00`;
  return `Today is ${weekday} ${dayAt(now, timeZone)}, and it is about ${hour}, in ${timeZone}.`;
}

export function projectDefaults(project: Project): AgentDefaults {
  return {
    assistants: assistantsOf(project),
    // No code can know what a project's tools are for.
    rules: async ({ questions }) => ({ answer: NO_MODEL[languageOf(questions.at(-1)?.text ?? "")] }),
    dateNote,
  };
}

/** A warning for each name or pattern of an assistant that fits no live tool. It is no error, since a worker may join later. */
export function unmatchedPatterns(project: Project, catalogue: Pick<Catalogue, "list">): string[] {
  const live = catalogue.list().map(({ definition }) => definition.name);
  return project.assistants.flatMap((assistant, at) => {
    const own = live.filter((tool) => mayUse(assistant, tool));
    const written = [
      ...(assistant.tools ?? []).map((pattern, index) => ({ pattern, path: ["tools", index], among: live })),
      ...Object.keys(assistant.approval ?? {}).map((pattern) => ({ pattern, path: ["approval", pattern], among: own })),
    ];
    return written.flatMap(({ pattern, path, among }) => {
      if (among.some((tool) => matchesGlob(pattern, tool))) return [];
      const known =
        among.length > MAX_NAMED_TOOLS ? "`toolbus tools` lists them." : `They are: ${among.join(", ") || "none"}.`;
      const whose = among === live ? "the live tools" : "its tools";
      const place = project.placeOf(["assistants", at, ...path]);
      return `${place}: Warning: "${pattern}", in the ${path[0]} of ${assistant.name}, matches none of ${whose}. ${known}`;
    });
  });
}
