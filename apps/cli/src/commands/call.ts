import { questionSchema } from "@toolbus/agent-client";
import { type CallOptions, textOf, UnknownToolError } from "@toolbus/bus";
import { UserError } from "@toolbus/runtime";
import { prompting, type Prompts } from "../agent/keyboard.ts";
import { joinBus } from "../operator.ts";
import { report, type Session } from "../session.ts";

/** Takes a tool's forms. Those that it asks together are put one after another. */
function takingForms(tool: string, fill: Prompts["fill"]): Pick<CallOptions, "capabilities" | "ask"> {
  let last: Promise<unknown> = Promise.resolve();
  return {
    capabilities: { elicitation: { form: {} } },
    async ask({ method, params }, signal) {
      const question = method === "elicitation/create" && questionSchema.safeParse(params).data;
      if (!question) throw new Error("toolbus call takes only questions that are forms.");
      last = last.then(async () => (!signal.aborted && (await fill(tool, question, signal))) || { action: "cancel" });
      return last;
    },
  };
}

export async function call(
  session: Session,
  tool: string,
  args: Record<string, unknown> | undefined,
  { json }: { json?: boolean },
): Promise<boolean> {
  const { bus } = await joinBus(session, tool);
  const { signal, fill } = prompting(session.signal);
  const result = await bus
    .call(tool, args, {
      signal,
      ...(fill && takingForms(tool, fill)),
      onProgress: ({ progress, total, message = "" }) => report(`[${progress}${total ? `/${total}` : ""}] ${message}`),
      onLog: ({ level, data }) => report(`${level}: ${typeof data === "string" ? data : JSON.stringify(data)}`),
    })
    .catch(async (error: unknown) => {
      if (!(error instanceof UnknownToolError)) throw error;
      const names = (await bus.catalogue()).list().map(({ definition }) => definition.name);
      const fix = names.length > 0 ? `The tools are: ${names.join(", ")}.` : "Start one with `toolbus worker`.";
      throw new UserError(`${error.message} ${fix}`);
    });

  if (json) process.stdout.write(`${JSON.stringify(result, null, 2)}\n`);
  else if (result.isError) throw new UserError(textOf(result));
  else process.stdout.write(`${textOf(result)}\n`);
  if (!json && result.content.some(({ type }) => type !== "text"))
    report("Add --json for the parts that are not text.");
  return !result.isError;
}
