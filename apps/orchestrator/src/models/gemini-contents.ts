import { z } from "zod";
import { wireName } from "./declarations.ts";
import { withDigitsAsText } from "./gemini-integers.ts";
import type { Image } from "./images.ts";
import type { ModelTurn, Turn } from "./turns.ts";

/** Loose, because a part goes back with whatever it came with. */
export const partSchema = z.looseObject({
  text: z.string().optional(),
  thought: z.boolean().optional(),
  thoughtSignature: z.string().optional(),
  functionCall: z
    .looseObject({ id: z.string().optional(), name: z.string(), args: z.record(z.string(), z.unknown()).optional() })
    .optional(),
});

export type Part = z.infer<typeof partSchema>;

interface Content {
  role: "user" | "model";
  parts: Part[];
}

const keptSchema = z.object({ gemini: z.object({ model: z.string(), parts: z.array(partSchema) }) });

/** Gemini 3 refuses a call without a signature. Google documents this one for calls that another model made. */
export const FOREIGN_SIGNATURE = "skip_thought_signature_validator";

/** Gemini wants its own parts back as it sent them, and the responses to parallel calls in one turn, in their order. */
export function contentsOf(turns: Turn[], model: string): Content[] {
  return turns.flatMap((turn): Content[] => {
    if (turn.role === "user") return [{ role: "user", parts: [{ text: turn.text }, ...inline(turn.images)] }];
    const parts = ownParts(turn, model) ?? foreignParts(turn);
    const responses = parts
      .flatMap((part) => part.functionCall ?? [])
      .map(({ id, name }, at) => {
        const { result, images = [] } = turn.calls[at] ?? {};
        const response = withDigitsAsText(result);
        return { functionResponse: { id, name, response, ...(images.length > 0 && { parts: inline(images) }) } };
      });
    const said: Content = { role: "model", parts };
    return responses.length > 0 ? [said, { role: "user", parts: responses }] : [said];
  });
}

const inline = (images: Image[] = []): Part[] => images.map((inlineData) => ({ inlineData }));

function ownParts({ kept, calls }: ModelTurn, model: string): Part[] | undefined {
  const own = keptSchema.safeParse(kept).data?.gemini;
  const intact = own?.parts.filter((part) => part.functionCall).length === calls.length;
  return intact && own.model === model ? own.parts : undefined;
}

function foreignParts({ text, calls }: ModelTurn): Part[] {
  const callParts = calls.map(({ id, name, args }, at) => ({
    functionCall: { id, name: wireName(name), args: withDigitsAsText(args) },
    ...(at === 0 && { thoughtSignature: FOREIGN_SIGNATURE }),
  }));
  return text.trim() ? [{ text }, ...callParts] : callParts;
}
