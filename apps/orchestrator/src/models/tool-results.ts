import type { ToolMessage } from "@langchain/core/messages";
import { parseJson } from "@toolbus/runtime";
import { z } from "zod";

/**
 * A tool's words reach a model only as values in this object, where they cannot pose as another turn.
 * That lowers the risk of prompt injection without removing it.
 */
export type Result = { error: string } | { result: string; data?: unknown };

/**
 * @limit What a model is shown of a result's text, and of its data. Longer text loses its middle, and longer data is
 * left out.
 */
const MAX_RESULT_CHARS = 50_000;
/**
 * @limit A list in a result's data. A longer one is not shown to the model if the text has four lines or more and
 * mentions a value of every row.
 */
const SMALL_LIST_CHARS = 2000;
/** A shorter text is a heading, such as "Found 50 shipped orders", rather than a retelling. */
const MIN_RETELLING_LINES = 4;
/** A shorter value may be in the text by chance. */
const MIN_MENTION_BYTES = 4;

const GAP = /\n\[… (\d+) characters left out …\]\n/;
const DATA_GAP = "\n[Left out: the result's structured data, which is too long to show.]";

const recordSchema = z.record(z.string(), z.unknown());

/** Keeps both ends, because a result's source and licence come last. */
function shorten(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const half = Math.floor(maxChars / 2);
  const [start, end] = [
    text.slice(0, half).replace(/\p{Surrogate}$/u, ""),
    text.slice(text.length - half).replace(/^\p{Surrogate}/u, ""),
  ];
  const middle = text.slice(start.length, text.length - end.length);
  // A result is cut to be stored, and may be cut again to be shown.
  const [gap = "", earlier = 0] = GAP.exec(middle) ?? [];
  return `${start}\n[… ${middle.length - gap.length + Number(earlier)} characters left out …]\n${end}`;
}

/** The one place where a result is cut, to these many characters. Its text then says what is missing. */
export function cutResult<Data>(
  { text, data }: { text: string; data?: Data },
  limits: { text: number; data: number },
): { text: string; data?: Data } {
  const shortened = shorten(text, limits.text);
  if (data === undefined || JSON.stringify(data).length <= limits.data) return { text: shortened, data };
  return { text: shortened + DATA_GAP };
}

/** Whether the model is told that some of this is missing. */
export function isCut(result: Result): boolean {
  const text = "error" in result ? result.error : result.result;
  return GAP.test(text) || text.endsWith(DATA_GAP);
}

/** The text carries the notices, and the data the details that the text leaves out. */
export function presentResult({ text, artifact, status }: ToolMessage): Result {
  const fields = status === "error" ? undefined : recordSchema.safeParse(artifact).data;
  const shown = shorten(text, MAX_RESULT_CHARS);
  const untold =
    fields && !isJsonOf(text, fields)
      ? Object.fromEntries(Object.entries(fields).filter(([, value]) => !isRetold(value, shown)))
      : undefined;
  const { text: result, data } = cutResult({ text, data: untold }, { text: MAX_RESULT_CHARS, data: MAX_RESULT_CHARS });
  return status === "error" ? { error: result } : { result, ...(data && { data }) };
}

function isJsonOf(text: string, data: unknown): boolean {
  try {
    return JSON.stringify(parseJson(text)) === JSON.stringify(data);
  } catch {
    return false;
  }
}

/** Whether this is a long list of which the text mentions every row, as a forecast does its hours' dates. */
function isRetold(value: unknown, text: string): boolean {
  if (!Array.isArray(value) || JSON.stringify(value).length <= SMALL_LIST_CHARS) return false;
  const mentioned = (cell: unknown): boolean =>
    typeof cell === "string" && Buffer.byteLength(cell) >= MIN_MENTION_BYTES && text.includes(cell);
  return (
    text.split("\n").length >= MIN_RETELLING_LINES &&
    value.every((row: unknown) => (typeof row === "object" && row ? Object.values(row) : [row]).some(mentioned))
  );
}
