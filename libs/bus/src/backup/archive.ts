// A backup file is the line "toolbus-backup VERSION", and then frames. A frame is one byte for its kind, four for its
// body's length, the body, and the SHA-256 of all that the file holds before that, apart from earlier checksums.
import { createHash } from "node:crypto";
import { parseJson, UserError } from "@toolbus/runtime";
import { z } from "zod";
import { isLasting } from "../store/lasting.ts";

/**
 * @stored backup-file 1 Not in NATS: what `toolbus backup` writes. The line `toolbus-backup 1`, then frames with a
 * SHA-256 each: JetStream's snapshot of every lasting store, what was written meanwhile, and an end mark. It is not encrypted.
 */
const VERSION = 1;
const SIGNATURE = "toolbus-backup ";
const GZIP_SIGNATURE = "\x1f\x8b";
const MAX_FIRST_LINE_BYTES = 32;
/** @limit One stored message in a backup file. A larger one fails the backup. The file itself may be of any size. */
const MAX_FRAME_BYTES = 32 * 1024 * 1024;
const [PREFIX_BYTES, CHECKSUM_BYTES] = [5, 32];
const KINDS = { json: 0x4a, bytes: 0x42 };

const stream = z.string().refine(isLasting);

const recordSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("start"), createdAt: z.iso.datetime(), nats: z.string().regex(/^\d+\.\d+[\w.+-]*$/) }),
  /** The frames of bytes that follow are its snapshot. Both objects are JetStream's own. */
  z.object({
    type: z.literal("snapshot"),
    config: z.looseObject({ name: stream, subjects: z.array(z.string()), retention: z.string() }),
    state: z.looseObject({ last_seq: z.int() }),
  }),
  /** Stored after its stream's snapshot began. */
  z.object({
    type: z.literal("message"),
    stream,
    seq: z.int(),
    subject: z.string(),
    text: z.string(),
    headers: z.string(),
  }),
  /** With the last revision of each stream, whose message may have been erased. */
  z.object({ type: z.literal("end"), revisions: z.record(stream, z.int()) }),
]);

export type RecordOf<Type> = Extract<z.infer<typeof recordSchema>, { type: Type }>;
export type Frame = z.infer<typeof recordSchema> | { type: "bytes"; bytes: Uint8Array };

export async function* writeArchive(frames: AsyncIterable<Frame>): AsyncGenerator<Uint8Array> {
  const line = Buffer.from(`${SIGNATURE}${VERSION}\n`);
  const hash = createHash("sha256").update(line);
  yield line;
  for await (const frame of frames) {
    const body = frame.type === "bytes" ? frame.bytes : Buffer.from(JSON.stringify(frame));
    if (body.length > MAX_FRAME_BYTES) throw new UserError(`A stored message of ${body.length} bytes is too large.`);
    const prefix = Buffer.alloc(PREFIX_BYTES, frame.type === "bytes" ? KINDS.bytes : KINDS.json);
    prefix.writeUInt32BE(body.length, 1);
    yield Buffer.concat([prefix, body, hash.update(prefix).update(body).copy().digest()]);
  }
}

/** Returns a function that gives the next so many bytes, or fewer at the end. */
function readerOf(source: AsyncIterator<Uint8Array>): (length: number) => Promise<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  return async (length) => {
    const parts: Uint8Array[] = [rest];
    for (let size = rest.length, next; size < length && !(next = await source.next()).done; size += next.value.length)
      parts.push(next.value);
    const all = parts.length > 1 ? Buffer.concat(parts) : rest;
    rest = all.subarray(length);
    return all.subarray(0, length);
  };
}

/** Gives only frames that match their checksums, and throws a `UserError` unless the source is one whole backup. */
export async function* readArchive(source: AsyncIterable<Uint8Array>): AsyncGenerator<Frame> {
  const read = readerOf(source[Symbol.asyncIterator]());
  let line = "";
  for (let byte; line.length < MAX_FIRST_LINE_BYTES && !line.endsWith("\n") && (byte = await read(1)).length > 0; )
    line += byte.toString("latin1");
  const [, version, carriageReturn] = new RegExp(`^${SIGNATURE}(\\d+)(\r?)\n$`).exec(line) ?? [];
  if (line.startsWith(GZIP_SIGNATURE)) throw new UserError("This file is compressed. Pipe it in through `gzip -dc`.");
  if (!version) throw new UserError(line ? "This is not a Toolbus backup." : "The backup is empty.");
  if (carriageReturn) throw new UserError("The backup is damaged: it went through a terminal. Make it without one.");
  if (Number(version) !== VERSION)
    throw new UserError(`The backup has format ${version}, not ${VERSION}. Upgrade Toolbus.`);

  const hash = createHash("sha256").update(line);
  let [offset, isFirst] = [line.length, true];
  const damaged = (): UserError => new UserError(`The backup is damaged after byte ${offset}.`);
  async function take(length: number): Promise<Buffer> {
    const bytes = await read(length);
    if (bytes.length < length) throw new UserError(`The backup is truncated: it is whole only up to byte ${offset}.`);
    return bytes;
  }

  for (let frame: Frame | undefined; frame?.type !== "end"; isFirst = false) {
    const prefix = await take(PREFIX_BYTES);
    if (prefix.readUInt32BE(1) > MAX_FRAME_BYTES) throw damaged();
    const body = await take(prefix.readUInt32BE(1));
    if (!(await take(CHECKSUM_BYTES)).equals(hash.update(prefix).update(body).copy().digest())) throw damaged();
    frame =
      prefix[0] === KINDS.bytes
        ? { type: "bytes", bytes: body }
        : recordSchema.safeParse(parseJson(body.toString())).data;
    if (!frame || isFirst !== (frame.type === "start")) throw damaged();
    offset += PREFIX_BYTES + body.length + CHECKSUM_BYTES;
    yield frame;
  }
  if ((await read(1)).length > 0) throw damaged();
}
