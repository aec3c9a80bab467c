import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { decode } from "whatwg-encoding";

/**
 * @limit A `toolbus.yaml`, a `.env`, a TypeScript module, a case or any other file of settings. A larger one is
 * refused.
 */
const MAX_BYTES = 4 * 2 ** 20;

/** A settings file, which is UTF-8 unless a byte order mark says otherwise. Only a `strict` reading refuses other bytes. */
export function readTextFile(path: string, { strict = true } = {}): string {
  if (statSync(path).size > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES / 2 ** 20} MiB`);
  const bytes = readFileSync(path);
  const text = decode(bytes, "UTF-8");
  if (strict && text.includes("\uFFFD") && !isUtf8(bytes)) throw new Error("it is not saved as UTF-8");
  return text;
}
