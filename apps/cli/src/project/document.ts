import { messageOf, UserError, whyUnreadable } from "@toolbus/runtime";
import { readTextFile } from "@toolbus/runtime/text";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { z } from "zod";

export type Path = readonly PropertyKey[];

export interface Fault {
  path: Path;
  /** Follows the path, as in "workers.desk.timeout must be a number". */
  message: string;
}

/** Where the parts of a YAML file stand. */
export interface Places {
  /** Such as `toolbus.yaml:12`. */
  placeOf(this: void, path: Path): string;
  /** One error that names each fault's line. */
  refuse(this: void, faults: Fault[]): UserError;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  z.looseObject({}).safeParse(value).success;

function refusal(file: string, lines: [line: number, text: string][]): UserError {
  const sorted = lines.toSorted(([a], [b]) => a - b).map(([line, text]) => `${file}:${line}: ${text}`);
  return new UserError([`Fix these in ${file}:`, ...new Set(sorted)].join("\n  "));
}

/** Where the deepest part of `path` that is written stands: a key, or an item of a list. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const item: unknown = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(item)) break;
    offset = item.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }
  return offset;
}

/** The lines are not quoted, since one may hold a token. */
function syntaxFaults(document: Document, source: string, lines: LineCounter): [number, string][] {
  const found = document.errors.slice(0, 1).map(({ code, pos: [offset], message }) => ({
    offset,
    message: code === "MULTIPLE_DOCS" ? "A second YAML document begins here" : message,
  }));
  visit(document, {
    Alias(_key, alias) {
      if (found.length === 0 && !alias.resolve(document))
        found.push({ offset: alias.range?.[0] ?? 0, message: "YAML reads * as an alias, and it has no anchor" });
    },
  });
  return found.map(({ offset, message }) => {
    const { line } = lines.linePos(offset);
    const needsQuotes = /\$\{|[\s[,]\*/.test(source.split("\n")[line - 1] ?? "");
    return [line, `${message}.${needsQuotes ? " Put quotes around a text that holds ${ or begins with *." : ""}`];
  });
}

export function faultsOf(error: z.ZodError | undefined, under: Path, keysAt: (path: Path) => string[]): Fault[] {
  return (error?.issues ?? []).flatMap((issue) => {
    const path = [...under, ...issue.path];
    if (issue.code !== "unrecognized_keys") return { path, message: issue.message };
    return issue.keys.map((key) => ({ path: [...path, key], message: `is not one of ${keysAt(path).join(", ")}` }));
  });
}

/** `literal` is `value` with each scalar as it was typed. Throws a `UserError` that names the line of what is not YAML. */
export function parseYaml(file: string, text: string): Places & { value: unknown; literal: unknown } {
  // The parser takes no lone CR for a line break, although YAML does.
  const source = text.replaceAll(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const options = { merge: true, prettyErrors: false, logLevel: "error" } as const;
  const document = parseDocument(source, { ...options, lineCounter });
  const broken = syntaxFaults(document, source, lineCounter);
  if (broken.length > 0) throw refusal(file, broken);

  const lineOf = (path: Path): number => lineCounter.linePos(offsetOf(document, path)).line || 1;
  const refuse: Places["refuse"] = (faults) =>
    refusal(
      file,
      faults.map(({ path, message }) => [lineOf(path), `${z.core.toDotPath(path) || "The file"} ${message}.`]),
    );
  try {
    const [value, literal] = [document.toJS(), parseDocument(source, { ...options, schema: "failsafe" }).toJS()];
    return { value, literal, refuse, placeOf: (path) => `${file}:${lineOf(path)}` };
  } catch (error) {
    throw refuse([{ path: [], message: `cannot be read: ${messageOf(error)}` }]);
  }
}

/** `label` is what a `UserError` calls the file. */
export function readSource(file: string, label: string = file): string {
  try {
    return readTextFile(file);
  } catch (cause) {
    throw new UserError(`Cannot read ${label}: ${whyUnreadable(cause)}.`, { cause });
  }
}
