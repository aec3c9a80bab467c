import { randomBytes } from "node:crypto";
import { createWriteStream } from "node:fs";
import { open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf, UserError } from "@toolbus/runtime";
import { joinStorage } from "../operator.ts";
import { report, type Session } from "../session.ts";

/** The file gets its name only once it is whole and on the disk. */
async function writeWhole(file: string, bytes: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<void> {
  // A rename would replace a link, a device or a pipe, rather than write to it.
  const path = await realpath(file).catch(() => file);
  if ((await stat(path).catch(() => undefined))?.isFile() === false)
    throw new UserError(`${file} is not a regular file. Name one, or - for stdout.`);
  const partial = `${path}.${randomBytes(4).toString("hex")}.partial`;
  const handle = await open(partial, "wx", 0o600).catch((cause: unknown) => {
    throw new UserError(`Cannot write in the folder ${dirname(path)} (${String(codeOf(cause))}).`, { cause });
  });
  try {
    await pipeline(bytes, createWriteStream(partial, { fd: handle, flush: true }), { signal });
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

export async function backUp(session: Session, file: string): Promise<void> {
  const { signal } = session;
  if (file === "-" && process.stdout.isTTY)
    throw new UserError(
      "A terminal would garble the backup. Redirect it, and use `exec -T` or leave out kubectl's -t.",
    );
  const { bus, where } = await joinStorage(session, "-T mcp-bridge toolbus backup - > FILE");
  const stores: string[] = [];
  const bytes = bus.backUp((name) => stores.push(name));
  try {
    await (file === "-" ? pipeline(bytes, process.stdout, { end: false, signal }) : writeWhole(file, bytes, signal));
  } catch (cause) {
    const why = signal.aborted ? "The backup was interrupted" : messageOf(cause).replace(/\.$/, "");
    const outcome = file === "-" ? "The output is no backup" : `${file} was not written`;
    throw new UserError(`Cannot back up ${where}. ${why}. ${outcome}.`, { cause });
  }
  report(`Backed up from ${where}: ${stores.toSorted().join(", ")}.`);
}

async function openBackup(file: string): Promise<Readable> {
  if (file === "-" && process.stdin.isTTY) throw new UserError("Pipe the backup in, or name its file.");
  if (file === "-") return process.stdin;
  const handle = await open(file).catch((cause: unknown) => {
    throw new UserError(`Cannot read ${file} (${messageOf(cause)}).`, { cause });
  });
  if (!(await handle.stat()).isDirectory()) return handle.createReadStream();
  await handle.close();
  throw new UserError(`${file} is a folder. Name the file that \`toolbus backup\` wrote.`);
}

export async function restore(
  session: Session,
  file: string,
  { overwrite = false }: { overwrite?: boolean },
): Promise<void> {
  const { signal } = session;
  // The restore meets any error of the stream as it reads.
  const source = addAbortSignal(signal, await openBackup(file)).on("error", () => undefined);
  session.keep({ close: async () => void source.destroy() });
  const { bus, where } = await joinStorage(session, "-T mcp-bridge toolbus restore - < FILE");
  const { createdAt, stores, replicas } = await bus.restore(source, { overwrite, signal });
  const copies = replicas > 1 ? `, on ${replicas} nodes` : "";
  report(`Restored the backup of ${createdAt} to ${where}${copies}: ${stores.join(", ")}.`);
  report("Revoke again any key revoked since then, and erase again any user erased since.");
  if (overwrite)
    report("If no key had been made by then, the stack is open again, unless its settings keep it closed.");
  report("Services that were running exit in a few seconds. Compose and Kubernetes restart them. Restart any others.");
}
