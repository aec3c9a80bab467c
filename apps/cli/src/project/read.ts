import { type Assistant, assistantSchema } from "@toolbus/orchestrator/assistant";
import { messageOf, UserError, whyUnreadable } from "@toolbus/runtime";
import { readTextFile } from "@toolbus/runtime/text";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { z } from "zod";
import { PROJECT_FILE } from "./location.ts";
import { fileSchema, WORKER_KINDS, type WorkerEntry } from "./schema.ts";

export type Path = readonly PropertyKey[];

export interface Fault {
  path: Path;
  /** Follows the path, as in "workers.desk.timeout must be a number". */
  message: string;
}

export interface Project {
  /** By name, with their placeholders as they were written. */
  workers: Record<string, WorkerEntry>;
  assistants: Assistant[];
  /** Such as `toolbus.yaml:12`. */
  placeOf(path: Path): string;
  /** One error that names each fault's line. */
  refuse(faults: Fault[]): UserError;
}

const KINDS = Object.keys(WORKER_KINDS).join(", ");
const isRecord = (value: unknown): value is Record<string, unknown> => z.looseObject({}).safeParse(value).success;

function refusal(lines: [line: number, text: string][]): UserError {
  const sorted = lines.toSorted(([a], [b]) => a - b).map(([line, text]) => `${PROJECT_FILE}:${line}: ${text}`);
  return new UserError([`Fix these in ${PROJECT_FILE}:`, ...new Set(sorted)].join("\n  "));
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

function faultsOf(error: z.ZodError | undefined, under: Path, keysAt: (path: Path) => string[]): Fault[] {
  return (error?.issues ?? []).flatMap((issue) => {
    const path = [...under, ...issue.path];
    if (issue.code !== "unrecognized_keys") return { path, message: issue.message };
    return issue.keys.map((key) => ({ path: [...path, key], message: `is not one of ${keysAt(path).join(", ")}` }));
  });
}

/** `literal` is the same entry with every value as it was typed, so that `1.10` or `007` reaches a server unchanged. */
function readWorker(name: string, entry: unknown, literal: unknown): WorkerEntry | Fault[] {
  const path = ["workers", name];
  const [schema, ...others] = Object.entries(WORKER_KINDS).flatMap(([key, kind]) =>
    isRecord(entry) && key in entry ? kind : [],
  );
  if (!schema || others.length > 0) return [{ path, message: `must have exactly one of ${KINDS}` }];
  const { data, error } = schema.safeParse(entry);
  if (!data) return faultsOf(error, path, () => Object.keys(schema.shape));
  const typed = Object.entries(isRecord(literal) ? literal : {}).filter(([key]) => /^(args|env|headers)$/.test(key));
  return { ...data, ...Object.fromEntries(typed) };
}

function repeatedNames(assistants: unknown): Fault[] {
  const names = Array.isArray(assistants) ? assistants.map((each) => (isRecord(each) ? each.name : undefined)) : [];
  return names.flatMap((name, at) =>
    name !== undefined && names.indexOf(name) < at
      ? { path: ["assistants", at, "name"], message: "is taken by an earlier assistant" }
      : [],
  );
}

/** Throws one `UserError` that names the line of every fault. */
export function parseProject(text: string): Project {
  // The parser takes no lone CR for a line break, although YAML does.
  const source = text.replaceAll(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const options = { merge: true, prettyErrors: false, logLevel: "error" } as const;
  const document = parseDocument(source, { ...options, lineCounter });
  const broken = syntaxFaults(document, source, lineCounter);
  if (broken.length > 0) throw refusal(broken);

  const lineOf = (path: Path): number => lineCounter.linePos(offsetOf(document, path)).line || 1;
  const refuse: Project["refuse"] = (faults) =>
    refusal(faults.map(({ path, message }) => [lineOf(path), `${z.core.toDotPath(path) || "The file"} ${message}.`]));

  function valuesOf(parsed: Document): Record<string, unknown> {
    let value: unknown;
    try {
      value = parsed.toJS();
    } catch (error) {
      throw refuse([{ path: [], message: `cannot be read: ${messageOf(error)}` }]);
    }
    const entries = Object.entries(isRecord(value) ? value : {}).filter(([key]) => !key.startsWith("x-"));
    if (entries.length === 0) throw refuse([{ path: [], message: "must have workers or assistants" }]);
    return Object.fromEntries(entries);
  }
  const values = valuesOf(document);
  const literals = Object(valuesOf(parseDocument(source, { ...options, schema: "failsafe" })).workers);

  const { data, error } = fileSchema.safeParse(values);
  const assistantKeys = Object.keys(assistantSchema.shape);
  const faults = [
    ...faultsOf(error, [], (path) => (path.length === 0 ? ["workers", "assistants"] : assistantKeys)),
    ...repeatedNames(values.assistants),
  ];
  const workers: Project["workers"] = {};
  for (const [name, entry] of Object.entries(isRecord(values.workers) ? values.workers : {})) {
    const read = readWorker(name, entry, literals[name]);
    if (Array.isArray(read)) faults.push(...read);
    else workers[name] = read;
  }
  if (!data || faults.length > 0) throw refuse(faults);
  return { workers, assistants: data.assistants ?? [], placeOf: (path) => `${PROJECT_FILE}:${lineOf(path)}`, refuse };
}

/** The project in the working folder. */
export function readProject(): Project {
  let text: string;
  try {
    text = readTextFile(PROJECT_FILE);
  } catch (cause) {
    throw new UserError(`Cannot read ${PROJECT_FILE}: ${whyUnreadable(cause)}.`, { cause });
  }
  return parseProject(text);
}
