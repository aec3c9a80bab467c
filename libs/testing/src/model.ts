import { randomBytes } from "node:crypto";
import { parseJson } from "@toolbus/runtime/json";
import * as z from "zod/mini";
import type { Message, ModelRequest, Turn } from "./api.d.ts";
import { type FakeReply, startFakeServer } from "./fake-server.ts";

const object = z.record(z.string(), z.unknown());

const callSchema = z.strictObject({ call: z.string(), arguments: z.optional(object) });
const replySchema = z.union([
  callSchema,
  z.strictObject({ calls: z.array(callSchema).check(z.minLength(1)) }),
  z.strictObject({ answer: z.string().check(z.regex(/\S/)) }),
]);

const partSchema = z.object({ text: z.optional(z.string()), image_url: z.optional(z.object({ url: z.string() })) });
const messageSchema = z.object({
  role: z.enum(["user", "assistant", "tool"]),
  content: z.union([z.string(), z.array(partSchema)]),
  tool_call_id: z.optional(z.string()),
  tool_calls: z.optional(z.array(z.object({ function: z.object({ name: z.string(), arguments: z.string() }) }))),
});
const toolSchema = z.object({ name: z.string(), description: z.optional(z.string()), parameters: object });
const requestSchema = z.object({
  messages: z.tuple([z.object({ content: z.string() })], messageSchema),
  tools: z.prefault(z.array(z.object({ function: toolSchema })), []),
});

/** One run's turns. */
export interface Script {
  requests: ModelRequest[];
  /** Called whenever the run pauses or ends. Throws if a turn went wrong, or if it has an `ending` and turns are left. */
  check(ending?: string): void;
}

export interface ScriptedModel {
  /** Settings that put every assistant on this model. */
  variables: Record<string, string>;
  /** Gives `turns` to the run that `ask` starts with this question. */
  play<T>(question: string, turns: readonly Turn[], ask: (script: Script) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

interface Playing extends Script {
  next(request: ModelRequest): Promise<FakeReply>;
}

function messageOf({ role, content, tool_calls }: z.infer<typeof messageSchema>): Message {
  if (typeof content !== "string") {
    const images = content.flatMap(({ image_url }) => image_url?.url ?? []);
    return { role, text: content.flatMap(({ text }) => text ?? []).join("\n"), images };
  }
  const calls = tool_calls?.map(({ function: { name, arguments: json } }) => ({
    name,
    arguments: object.parse(parseJson(json)),
  }));
  return { role, text: content, ...(calls && { calls }) };
}

/** The orchestrator does not try again after this status. */
const refusal = (message: string): FakeReply => ({ status: 400, body: { error: { message } } });

function startScript(turns: readonly Turn[], newCallId: () => string): Playing {
  const requests: ModelRequest[] = [];
  let fault: { error: unknown } | undefined;

  async function replyTo(request: ModelRequest): Promise<object> {
    const number = requests.push(request);
    if (number > turns.length) {
      const last = request.messages.at(-1)?.text.slice(0, 500);
      throw new Error(
        `The model was asked for turn ${number}, but the script has ${turns.length}. It was last told: ${last}`,
      );
    }
    const turn = turns[number - 1];
    const given = typeof turn === "function" ? await turn(request) : turn;
    const { data: reply } = replySchema.safeParse(given);
    if (!reply) {
      const forms = "{ call, arguments }, { calls: [...] } or { answer }, and not empty";
      throw new Error(`Turn ${number} of the script must be ${forms}. It is ${JSON.stringify(given)}.`);
    }
    if ("answer" in reply) return { content: reply.answer };
    const offered = request.tools.map(({ name }) => name);
    const tool_calls = ("calls" in reply ? reply.calls : [reply]).map(({ call: name, arguments: args = {} }, index) => {
      if (offered.includes(name))
        return { index, id: newCallId(), function: { name, arguments: JSON.stringify(args) } };
      const tools = offered.join(", ") || "none";
      throw new Error(
        `Turn ${number} of the script calls ${name}, which the model was not offered. Its tools: ${tools}.`,
      );
    });
    return { tool_calls };
  }

  return {
    requests,
    next: (request) =>
      replyTo(request).then(
        (message) => ({ body: { choices: [{ message }] } }),
        (error: unknown) => {
          fault ??= { error };
          return refusal("The test's script does not fit this run.");
        },
      ),
    check(ending) {
      if (fault) throw fault.error;
      if (!ending || requests.length >= turns.length) return;
      const next = turns[requests.length];
      const unused = typeof next === "function" ? "a function" : JSON.stringify(next);
      throw new Error(
        `The run used ${requests.length} of the script's ${turns.length} turns. The next is ${unused}. ${ending}`,
      );
    },
  };
}

/**
 * A server of OpenAI's chat completions. A request does not name its run, so the first is known by its question, and
 * each later one by the id of the call that it answers.
 */
export async function startScriptedModel(): Promise<ScriptedModel> {
  const byCall = new Map<string, Playing>();
  /** By question, the script that awaits its first request. Another with the same question does not start until then. */
  const starting = new Map<string, { script: Playing; begun: Promise<void>; begin(): void }>();

  const server = await startFakeServer(
    ({ body }) => {
      const { data, error } = requestSchema.safeParse(parseJson(body));
      if (!data) return refusal(`The scripted model cannot read this request: ${z.prettifyError(error)}`);
      const [system, ...messages] = data.messages;
      // A turn's images follow its results, in a message of parts.
      const last = messages.findLast(({ content }) => typeof content === "string");
      const first = last?.role === "user" ? starting.get(messageOf(last).text) : undefined;
      first?.begin();
      const script = first?.script ?? byCall.get(last?.tool_call_id ?? "");
      if (!script) return refusal("The model is scripted, and only a run that stack.ask starts has a script.");
      const tools = data.tools.map((tool) => tool.function);
      return script.next({ system: system.content, tools, messages: messages.map(messageOf) });
    },
    { unref: true },
  );

  return {
    variables: { TOOLBUS_MODEL: "openai:scripted", OPENAI_BASE_URL: `${server.url}/v1` },
    async play(asked, turns, ask) {
      const question = asked.trim();
      while (starting.has(question)) await starting.get(question)?.begun;
      const script = startScript(turns, () => {
        const id = `call_${randomBytes(8).toString("hex")}`;
        byCall.set(id, script);
        return id;
      });
      let release = (): void => undefined;
      const begun = new Promise<void>((resolve) => (release = resolve));
      function begin(): void {
        if (starting.get(question)?.script === script) starting.delete(question);
        release();
      }
      starting.set(question, { script, begun, begin });
      return ask(script).finally(begin);
    },
    close: () => server.close(),
  };
}
