import { hash } from "node:crypto";
import { rounded } from "@toolbus/runtime/json";
import { z } from "zod";
import { readMessage, type Request } from "../protocol.ts";
import { cannotAsk, type InputRequest, inputRequired, refusalIn } from "../questions.ts";
import { ToolError, type ToolResult } from "../result.ts";
import type { Elicitation, Elicited, ToolContext } from "../tool.ts";
import { unrounded } from "./long-integers.ts";
import { compileSchema } from "./schema.ts";

/** By key: a digest of each question so far, and its answer once there is one. */
const stateSchema = z.record(z.string(), z.object({ digest: z.string(), answer: z.unknown().optional() }));

const elicitedSchema = z.object({ action: z.enum(["accept", "decline", "cancel"]), content: z.unknown().optional() });
const block = z.looseObject({ type: z.string(), text: z.string().optional() });
const sampledSchema = z.looseObject({
  model: z.string(),
  content: block.or(z.array(block)),
  stopReason: z.string().optional(),
});
const rootsSchema = z.object({ roots: z.array(z.looseObject({ uri: z.string(), name: z.string().optional() })) });

export type Asker = Pick<ToolContext, "elicit" | "sample" | "listRoots">;

/** @error invalid_answer The client's answer does not fit the tool's question. */
const wrongAnswer = (problems: string): ToolError =>
  new ToolError("invalid_answer", `The client's answer does not fit the question: ${problems}.`);

/**
 * A handler's questions. One that has no answer yet never settles, since a handler could catch a throw and go on, and
 * `suspend` is given the result that asks it. The answers so far travel in its state, so no replica remembers anything.
 * @error unanswered The client gave an error in place of an answer.
 */
export function createAsker(request: Request, suspend: (result: ToolResult) => void): Asker {
  const { capabilities, inputResponses = {}, requestState } = request;
  const state = new Map(Object.entries(readMessage({ string: () => requestState ?? "{}" }, stateSchema) ?? {}));
  const responses = new Map(Object.entries(inputResponses));
  const open = new Map<string, InputRequest>();
  let count = 0;

  async function ask<T>(question: InputRequest, schema: z.ZodType<T>, name?: string): Promise<T> {
    const key = name ?? `question-${++count}`;
    const digest = hash("sha256", JSON.stringify(question), "base64url");
    const asked = state.get(key);
    // A yes to "Delete 3 files?" is none to "Delete 30 files?".
    const stands = asked ? asked.digest === digest : requestState === undefined;
    const answer = stands ? (asked?.answer ?? responses.get(key)) : undefined;
    state.set(key, { digest, answer });
    if (answer !== undefined) {
      const refusal = refusalIn(answer);
      if (refusal) throw new ToolError("unanswered", `The client did not answer: ${refusal.message}`);
      const { data, error } = schema.safeParse(answer);
      if (error) throw wrongAnswer(z.prettifyError(error));
      return data;
    }
    const unable = cannotAsk(question, capabilities);
    if (unable) throw unable;
    // Questions that are asked together go out together.
    if (open.size === 0) {
      setImmediate(() =>
        suspend(
          inputRequired({
            inputRequests: Object.fromEntries(open),
            requestState: JSON.stringify(Object.fromEntries(state)),
          }),
        ),
      );
    }
    open.set(key, question);
    return new Promise<never>(() => undefined);
  }

  async function elicit<Content>(question: Elicitation<Content>, key?: string): Promise<Elicited<Content>> {
    const form = "requestedSchema" in question ? compileSchema(question.requestedSchema, "input") : undefined;
    const params = { ...question, ...(form && { requestedSchema: form.json }) };
    const { action, content } = await ask({ method: "elicitation/create", params }, elicitedSchema, key);
    if (action !== "accept") return { action };
    const checked = (await form?.check(structuredClone(rounded(content ?? {})))) ?? { value: {} };
    if (checked.problems !== undefined) throw wrongAnswer(checked.problems);
    // The cast: it has just passed the schema that gives `Content` its type.
    return { action, content: unrounded(checked.value, content, form?.json) as Content };
  }

  return {
    elicit,
    sample: (params, key) => ask({ method: "sampling/createMessage", params }, sampledSchema, key),
    listRoots: (key) => ask({ method: "roots/list", params: {} }, rootsSchema, key),
  };
}

const refusing = (): Asker => createAsker({}, () => undefined);

/** For a client that takes no questions, as most do, so that their calls need no asker of their own. */
export const CANNOT_ASK: Asker = {
  elicit: (question) => refusing().elicit(question),
  sample: (request) => refusing().sample(request),
  listRoots: () => refusing().listRoots(),
};
