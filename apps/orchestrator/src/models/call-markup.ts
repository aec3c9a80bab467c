import { parseJson } from "@toolbus/runtime";
import { z } from "zod";

/** How model families open a call, which a server without a tool parser passes on as text. */
const OPENERS = [
  "<tool_call>",
  "<tool_calls>",
  "<function_call>",
  "<function_calls>",
  "<function=",
  "<minimax:tool_call>",
  "<seed:tool_call>",
  "<TOOLCALL>",
  "[TOOL_CALLS]",
  "[TOOL_REQUEST]",
  "<|python_tag|>",
  "<|tool_call|>",
  "<|tool_call>",
  "<|tool_call_start|>",
  "<|tool_calls_section_begin|>",
  "<|channel|>commentary to=",
  "<｜tool▁calls▁begin｜>",
  "<｜DSML｜",
];

const OPENER = new RegExp(OPENERS.map((opener) => opener.replace(/[[\]|]/g, "\\$&")).join("|"));
/** What follows an opener in a call, and not in a sentence about one: data, a tag, or a name and then either. */
const CALL_BODY = /^\s*(?:$|[{[<]|```|[\w.:-]+(?:$|[>([]|\s*[{<]))/;
/** Llama writes a call as bare JSON, and small models put it in a code block. */
const BARE_START = /^\s*(?:```\w*\s*)?(?=(?:\[\s*)?\{)/;
/** A tool's name in a call that has no opener: in JSON with arguments, or in Python's form at the reply's start. */
const JSON_NAME = /"name"\s*:\s*"([^"]*)"/g;
const PYTHON_NAME = /^\s*\[?([\w-]+)\(/;
const UNDECIDED_START = /^\s*(?:`{1,2}|(?:```\w*\s*)?(?:\[\s*)?)$/;
const MAX_UNDECIDED_CHARS = 100;

const args = z.union([z.string(), z.record(z.string(), z.unknown()).transform((value) => JSON.stringify(value))]);
/** Strict, so that arguments under another name are never taken for none. */
const flatCall = z.strictObject({
  name: z.string(),
  arguments: args.nullish(),
  parameters: args.nullish(),
  id: z.unknown().optional(),
  type: z.unknown().optional(),
});
const callSchema = z
  .union([z.object({ function: flatCall }).transform((call) => call.function), flatCall])
  .transform((call) => ({ name: call.name, json: call.arguments ?? call.parameters ?? undefined }));
const callsSchema = z.union([callSchema.transform((call) => [call]), z.array(callSchema).min(1)]);

interface WrittenCall {
  name: string;
  json?: string;
}

interface MarkupSplitter {
  push(delta: string): void;
  /** The calls in what was held back, or nothing if the reply has one that cannot be read. The rest goes out as text. */
  end(): WrittenCall[] | undefined;
}

/** Keeps a call written as text out of the answer, wherever the stream splits it. Words after a call are dropped. */
export function splitCalls(offered: string[], onText: (delta: string) => void): MarkupSplitter {
  let shown = "";
  let held = "";
  let holdsRest = false;

  function show(length: number): void {
    const text = held.slice(0, length);
    held = held.slice(length);
    shown += text;
    onText(text);
  }

  return {
    push(delta) {
      held += delta;
      if (holdsRest) return;
      if (!shown && held.length < MAX_UNDECIDED_CHARS && UNDECIDED_START.test(held)) return;
      if (!shown && BARE_START.test(held)) {
        holdsRest = true;
        return;
      }
      const at = held.search(OPENER);
      holdsRest = at >= 0;
      const safe = held.slice(0, holdsRest ? at : startOfPartialOpener(held));
      // A code block that opens the reply may hold nothing but the call.
      if (shown || !UNDECIDED_START.test(safe) || safe.length >= MAX_UNDECIDED_CHARS) show(safe.length);
    },
    end() {
      const whole = shown + held;
      if (!OPENER.test(whole) && namesTool(whole, offered)) {
        if (!shown && BARE_START.test(held)) return readCalls(held.replace(BARE_START, ""))?.calls;
        if (endsAsMarkup(whole)) return undefined;
      }
      for (let found = OPENER.exec(held); found; found = OPENER.exec(held)) {
        if (shown || !UNDECIDED_START.test(held.slice(0, found.index))) show(found.index);
        const body = held.slice(held.indexOf(found[0]) + found[0].length);
        if (CALL_BODY.test(body) && !isMention(shown, body)) return markedCalls(held);
        show(held.length - body.length);
      }
      show(held.length);
      return [];
    },
  };
}

function namesTool(text: string, offered: string[]): boolean {
  const inJson = /"(arguments|parameters)"/.test(text) ? [...text.matchAll(JSON_NAME)] : [];
  return [PYTHON_NAME.exec(text), ...inJson].some((found) => offered.includes(found?.[1] ?? ""));
}

const endsAsMarkup = (text: string): boolean => /[>}\])`]$/.test(text.trimEnd());

/**
 * Whether the markup between these two is quoted or talked about. A model that reports a call planted in a tool's
 * result has declined to make it.
 */
function isMention(before: string, after: string): boolean {
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const isOpen = (text: string, mark: string): boolean => text.split(mark).length % 2 === 0;
  const isOpenPair = ([open = "", close = ""]: string): boolean => line.lastIndexOf(open) > line.lastIndexOf(close);
  if (isOpen(line, '"') || isOpen(line, "`") || ["“”", "「」", "『』"].some(isOpenPair) || line.startsWith(">"))
    return true;
  const goesOn = /[>}\]]/.test(after) && !endsAsMarkup(after);
  return goesOn && (line.trim() !== "" || isOpen(before, "```"));
}

function startOfPartialOpener(text: string): number {
  const at = Math.max(text.lastIndexOf("<"), text.lastIndexOf("["));
  return at >= 0 && OPENERS.some((opener) => opener.startsWith(text.slice(at))) ? at : text.length;
}

function markedCalls(text: string): WrittenCall[] | undefined {
  const calls: WrittenCall[] = [];
  let rest = text;
  for (let found = OPENER.exec(rest); found; found = OPENER.exec(rest)) {
    const read = readCalls(rest.slice(found.index + found[0].length).replace(BARE_START, ""));
    if (!read) return undefined;
    calls.push(...read.calls);
    rest = read.rest;
  }
  return calls;
}

/** The JSON values that start a text, each a call or a list of calls. */
function readCalls(text: string): { calls: WrittenCall[]; rest: string } | undefined {
  const calls: WrittenCall[] = [];
  let rest = text;
  do {
    const json = rest.slice(0, endOfJson(rest));
    try {
      calls.push(...callsSchema.parse(parseJson(json)));
    } catch {
      return undefined;
    }
    rest = rest.slice(json.length).replace(/^[\s,;]+/, "");
  } while (rest.startsWith("{"));
  return { calls, rest };
}

function endOfJson(text: string): number {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]/g)) {
    if (token === "{" || token === "[") depth++;
    else if (token.length === 1 && --depth === 0) return index + 1;
  }
  return text.length;
}
