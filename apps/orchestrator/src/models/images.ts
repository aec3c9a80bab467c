import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { z } from "zod";
import type { RunError } from "../errors.ts";
import { type Refusal, TooLongError } from "./failures.ts";

const imageSchema = z.object({
  mimeType: z.string().transform((type) => type.toLowerCase().replace(/;.*/, "").replace(/jpg$/, "jpeg")),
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

/** Every image is billed again with each request. */
const MAX_IMAGES = 8;
/** Gemini takes 20 MB in a request. */
const MAX_BASE64_CHARS = 16_000_000;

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
  let [count, chars] = [0, 0];

  function obstacle({ mimeType, data }: Image): string | undefined {
    if (limits.count === 0) return "it could not be sent to this model";
    if (!limits.types.includes(mimeType)) return `only ${limits.types.join(", ")} can be sent`;
    if (data.length > MAX_BASE64_CHARS) return "it is too large";
    if (count >= limits.count || chars + data.length > MAX_BASE64_CHARS) return "only the latest images are sent";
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
        chars += image.data.length;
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
}

/** No server can be asked what its model sees, so its refusals tell. Gives one model's budget for each reply. */
export function imageBudgets(types: readonly string[]): (messages: BaseMessage[]) => ImageBudget {
  let stated = MAX_IMAGES;
  return (messages) => {
    let count = stated;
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
        // Earlier questions make room before images do, and leaving those out is the graph's job.
        const isFull = error instanceof TooLongError && messages.filter(({ type }) => type === "human").length <= 1;
        // One bare 500 may be chance.
        const breaks = status === 500 && (/image/i.test(said) || ++serverErrors > 1);
        if (sent() === 0 || !(error.code === "model_refused" || isFull || breaks)) return false;
        count = sent() > 1 ? 1 : 0;
        return true;
      },
    };
  };
}
