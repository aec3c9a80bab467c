/* The images of tools' results. A log and a run's messages only name them; they are attached for each request to a model. */
import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { type ImageRef, imageRefSchema } from "@toolbus/agent-client";
import { digestOf } from "@toolbus/runtime";
import { z } from "zod";
import { COMMON_IMAGE_TYPES, IMAGE_TYPES, plainType } from "../models/images.ts";

const MB = 1_000_000;
/**
 * In base64, those of one request stay under Gemini's 20 MB.
 * @limit The latest images of a thread that a model is shown: PNG, JPEG, WebP and, except to Gemini, GIF. It is told of
 * each one left out.
 */
const MAX_IMAGES = { count: 4, eachBytes: 8_000_000, totalBytes: 12_000_000 };

/** Its `data`, in base64, is there only until it has been kept. */
export type Image = ImageRef & { data?: string };

/** One thread's images. */
export interface Images {
  /** Holds them for this invocation, and stores them for later ones if it can. */
  keep(images: Image[]): Promise<void>;
  /** The data, by id, of those that are still there and that memory has room for. It lets go of all others. */
  load(refs: ImageRef[]): Promise<Map<string, string>>;
  /** Gives back the memory that `load` took for the copies in a request. */
  release(): void;
}

export function sizeInWords(bytes: number): string {
  if (bytes < 1000) return `${bytes} bytes`;
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} KB` : `${(bytes / MB).toFixed(1)} MB`;
}

const isOf = (types: readonly string[], { mimeType }: { mimeType: string }): boolean =>
  types.includes(plainType(mimeType));
const only = (types: readonly string[]): string => `only ${types.join(", ")} can be sent`;

/** The last of these that one request may hold. */
function latest<T extends { bytes: number }>(images: T[]): T[] {
  let total = 0;
  const recent = images.slice(-MAX_IMAGES.count);
  return recent.slice(recent.findLastIndex(({ bytes }) => (total += bytes) > MAX_IMAGES.totalBytes) + 1);
}

/** The images of one result that a model can be shown, and the marker that stands in its text for each that it has. */
export function readImages(all: { mimeType: string; data: string }[]): { images: Image[]; markers: string[] } {
  const sized = all.map(({ mimeType, data }) => ({
    mimeType: mimeType.slice(0, 100),
    data,
    bytes: Buffer.byteLength(data, "base64"),
  }));
  const usable = sized.filter((image) => isOf(IMAGE_TYPES, image) && image.bytes <= MAX_IMAGES.eachBytes);
  // One that only some models take never pushes out one that all do.
  const kept = latest(
    usable.toSorted((a, b) => Number(isOf(COMMON_IMAGE_TYPES, a)) - Number(isOf(COMMON_IMAGE_TYPES, b))),
  );
  function whyNot(image: (typeof sized)[number]): string {
    if (!isOf(IMAGE_TYPES, image)) return only(IMAGE_TYPES);
    if (image.bytes > MAX_IMAGES.eachBytes) return `it is over ${MAX_IMAGES.eachBytes / MB} MB`;
    return `a result keeps its last ${MAX_IMAGES.count} images, up to ${MAX_IMAGES.totalBytes / MB} MB`;
  }
  const markers = sized.map(
    (image) =>
      `[image: ${image.mimeType}, ${sizeInWords(image.bytes)}${kept.includes(image) ? "" : `, left out: ${whyNot(image)}`}]`,
  );
  const images = usable
    .filter((image) => kept.includes(image))
    .map((image) => ({ ...image, id: digestOf(image.data) }));
  return { images, markers };
}

export function imagesOf(message: BaseMessage): ImageRef[] {
  const refs = ToolMessage.isInstance(message) && message.metadata?.images;
  return refs ? z.array(imageRefSchema).parse(refs) : [];
}

/** A copy of a result with these images, and a line about its others. */
function attach(message: ToolMessage, images: { mimeType: string; data: string }[], whyNoMore: string): ToolMessage {
  const { tool_call_id, name, status, metadata, artifact, text } = message;
  const all = imagesOf(message).length;
  const which =
    images.length > 0
      ? `${all - images.length} of this result's images are`
      : `This result's ${all > 1 ? "images are" : "image is"}`;
  const content = images.length < all ? `${text}\n[${which} no longer here: ${whyNoMore}.]` : text;
  const additional_kwargs = images.length > 0 ? { images } : {};
  return new ToolMessage({ tool_call_id, name, status, metadata, artifact, content, additional_kwargs });
}

/** Attaches the latest images of these `types`, as `additional_kwargs.images`. A result whose image is not attached says so. */
export async function withImages(
  messages: BaseMessage[],
  store: Images,
  types: readonly string[] = IMAGE_TYPES,
): Promise<BaseMessage[]> {
  const refs = messages.map(imagesOf);
  if (refs.flat().length === 0) return messages;
  const wanted = latest(refs.flat().filter((ref) => isOf(types, ref)));
  const loaded = await store.load(wanted);
  function whyNot(ref: ImageRef): string | string[] {
    if (!isOf(types, ref)) return only(types);
    if (!wanted.includes(ref)) return "only the latest images are kept";
    return loaded.has(ref.id) ? [] : "there was no room to keep it";
  }
  return messages.map((message, at) => {
    const own = refs[at] ?? [];
    if (own.length === 0 || !ToolMessage.isInstance(message)) return message;
    const recent = own.filter((ref) => wanted.includes(ref));
    const images = recent.flatMap(({ id, mimeType }) => {
      const data = loaded.get(id);
      return data === undefined ? [] : { mimeType, data };
    });
    return attach(message, images, [...new Set(own.flatMap(whyNot))].join("; "));
  });
}

export const hasImages = (message: BaseMessage): boolean => message.additional_kwargs.images !== undefined;

/** For a model that has refused them as too long. */
export function withoutImages(messages: BaseMessage[]): BaseMessage[] {
  return messages.map((message) =>
    ToolMessage.isInstance(message) && hasImages(message)
      ? attach(message, [], "the context window is too small")
      : message,
  );
}
