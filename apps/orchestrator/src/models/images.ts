import { type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { z } from "zod";
import type { RunError } from "../errors.ts";
import type { Refusal } from "./failures.ts";
import type { Draft } from "./retries.ts";

/** Every model that sees images takes these. */
export const COMMON_IMAGE_TYPES = ["image/png", "image/jpeg", "image/webp"];
/** No model takes any other. */
export const IMAGE_TYPES = [...COMMON_IMAGE_TYPES, "image/gif"];

export const plainType = (type: string): string => type.toLowerCase().replace(/;.*/, "").replace(/jpg$/, "jpeg");

const imageSchema = z.object({
  mimeType: z.string().transform(plainType),
  /** Base64. */
  data: z.string(),
});

export type Image = z.infer<typeof imageSchema>;

/** Which of the results' images a request carries: the latest `count` that are of these types. */
export interface ImageLimits {
  types: readonly string[];
  count: number;
}

interface Choice {
  images: Image[];
  notice?: string;
}

const TAKES_NONE = new RegExp(
  [
    "image_url is only supported", // OpenAI
    "image inputs? (modality )?(is|are) not (supported|enabled)", // llama.cpp, Mistral, Gemini
    "not support (image inputs?|images|vision|multimodal)", // Ollama, OpenAI's Responses, LM Studio
    "missing data required for image input", // Ollama
    "not a multimodal model", // vLLM
    "unknown variant `image_url`", // DeepSeek
    "No endpoints found that support image", // OpenRouter
    "Unexpected item type in content", // DashScope
  ].join("|"),
  "i",
);
/** vLLM and Groq. */
const TAKES_SOME = /(?:at most|up to) (\d+) image/i;

export const dataUrl = ({ mimeType, data }: Image): string => `data:${mimeType};base64,${data}`;

/** For each result that has images: those that are sent, and what the model is told of the others. */
export function chooseImages(messages: BaseMessage[], limits: ImageLimits): Map<BaseMessage, Choice> {
  const chosen = new Map<BaseMessage, Choice>();
  let count = 0;

  function obstacle({ mimeType }: Image): string | undefined {
    if (limits.count === 0) return "it could not be sent to this model";
    if (!limits.types.includes(mimeType)) return `only ${limits.types.join(", ")} can be sent`;
    if (count >= limits.count) return "only the latest images are sent";
    return undefined;
  }

  for (const result of messages.toReversed()) {
    if (!ToolMessage.isInstance(result) || !result.additional_kwargs.images) continue;
    const all = z.array(imageSchema).catch([]).parse(result.additional_kwargs.images);
    const images: Image[] = [];
    const notices: string[] = [];
    for (const [at, image] of [...all.entries()].toReversed()) {
      const why = obstacle(image);
      if (why) notices.unshift(`You cannot see image ${at + 1} of this result: ${why}.`);
      else {
        images.unshift(image);
        count++;
      }
    }
    const notice = notices.length > 0 ? `${notices.join(" ")} Say so if it matters, and do not guess.` : undefined;
    chosen.set(result, { images, notice });
  }
  return chosen;
}

/** How many images one reply's tries may carry. */
export interface ImageBudget {
  limits(): ImageLimits;
  /** Whether the refusal states a limit that the request was over. It then holds for later replies too. */
  learn(refusal: Refusal): boolean;
  /**
   * Whether the refusal may be the images' fault all the same, as when one is damaged. This reply's next try then has
   * only the latest image, and the one after that none.
   */
  reduce(refusal: Refusal, error: RunError): boolean;
  /** The draft of a try that was taken. If that needed fewer images, it says so to the run's later replies, on any replica. */
  accept(draft: Draft): Draft;
}

/** No server can be asked what its model sees, so its refusals tell. Gives one model's budget for each reply. */
export function imageBudgets(types: readonly string[]): (messages: BaseMessage[]) => ImageBudget {
  // The graph bounds how many images a request has, and leaves them out of one that is too long.
  let stated = Infinity;
  let hasSeen = false;
  return (messages) => {
    const replies = messages.slice(messages.findLastIndex((message) => HumanMessage.isInstance(message)) + 1);
    let count = Math.min(
      stated,
      ...replies.map(({ additional_kwargs }) => Number(additional_kwargs.imageLimit ?? Infinity)),
    );
    let isReduced = false;
    let serverErrors = 0;
    const sent = (): number =>
      [...chooseImages(messages, { types, count }).values()].flatMap(({ images }) => images).length;
    return {
      limits: () => ({ types, count }),
      learn({ said }) {
        const limit = TAKES_NONE.test(said) ? 0 : Number(TAKES_SOME.exec(said)?.[1] ?? Infinity);
        if (limit >= sent()) return false;
        count = limit;
        stated = limit;
        return true;
      },
      reduce({ status, said }, error) {
        // One bare 500 may be chance.
        const breaks = status === 500 && (/image/i.test(said) || ++serverErrors > 1);
        if (sent() === 0 || !(error.code === "model_refused" || breaks)) return false;
        count = sent() > 1 ? 1 : 0;
        isReduced = true;
        return true;
      },
      accept(draft) {
        hasSeen ||= sent() > 0;
        // When a model that has seen images refuses one, that one is at fault, and the next should still be sent.
        return isReduced ? { ...draft, keep: { ...draft.keep, imageLimit: hasSeen ? 1 : 0 } } : draft;
      },
    };
  };
}
