import { messageOf, UserError, whyUnreadable } from "@toolbus/runtime";
import { parseNumber } from "@toolbus/runtime/json";
import { readTextFile } from "@toolbus/runtime/text";
import { type Document, isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { type Case, caseSchema } from "./case.ts";

const MAX_FAULTS = 10;

/** Where the deepest part of `path` that is written begins. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  const node = document.getIn(path, true);
  if (isNode(node)) return node.range?.[0] ?? 0;
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0;
}

const withDigits = (_key: unknown, value: unknown): unknown =>
  typeof value === "bigint" ? parseNumber(String(value), "integer") : value;

/** JSON is YAML too. Throws a `UserError` that names the line and the field of each fault. */
export function parseCase(text: string, name: string): Case {
  const lineCounter = new LineCounter();
  const placeOf = (offset: number): string => `${name}:${lineCounter.linePos(offset).line || 1}`;
  const options = { lineCounter, intAsBigInt: true, merge: true, prettyErrors: false, logLevel: "error" } as const;
  const document = parseDocument(text.replaceAll(/\r\n?/g, "\n"), options);
  const [broken] = document.errors;
  if (broken) {
    const why =
      broken.code === "MULTIPLE_DOCS"
        ? "A file holds one case, and a second begins here"
        : `This is neither JSON nor YAML. ${broken.message}`;
    throw new UserError(`${placeOf(broken.pos[0])}: ${why}.`);
  }

  let value: unknown;
  try {
    value = document.toJS({ reviver: withDigits });
  } catch (cause) {
    throw new UserError(`Cannot read ${name}: ${messageOf(cause)}.`, { cause });
  }
  const { data, error } = caseSchema.safeParse(value);
  if (data) return data;
  // The other faults of a file that is no case of this version would only mislead.
  const version = error.issues.filter(({ path }) => path[0] === "version");
  const faults = (version.length > 0 ? version : error.issues).flatMap((issue) =>
    (issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path]).map(
      (path) => `${placeOf(offsetOf(document, path))}: ${z.core.toDotPath(path) || "The case"} ${issue.message}.`,
    ),
  );
  const more = faults.length > MAX_FAULTS ? [`There are ${faults.length - MAX_FAULTS} more faults.`] : [];
  throw new UserError([...faults.slice(0, MAX_FAULTS), ...more].join("\n"));
}

/** Throws as `parseCase` does, or a `UserError` that says why the file cannot be read. */
export function readCase(path: string): Case {
  let text: string;
  try {
    text = readTextFile(path);
  } catch (cause) {
    const why = whyUnreadable(cause, { EISDIR: "it is a folder. Name the files in it" });
    throw new UserError(`Cannot read ${path}: ${why}.`, { cause });
  }
  return parseCase(text, path);
}
