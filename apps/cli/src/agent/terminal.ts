import { printable } from "@toolbus/runtime";

const MAX_LINE_CHARS = 140;

/** The start of a text, on one line. */
export function oneLine(text: string): string {
  const characters = Array.from(printable(text).replace(/\s+/g, " ").trim());
  return characters.slice(0, MAX_LINE_CHARS).join("") + (characters.length > MAX_LINE_CHARS ? "…" : "");
}

/** What a terminal would obey or hide is spelt out, so that nothing goes unseen. Line breaks stay. */
export function spelledOut(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** A call with all of its arguments, so that nothing is approved unseen. */
export function wholeCall(call: { name: string; arguments: unknown }): string {
  return spelledOut(`${call.name} ${JSON.stringify(call.arguments, null, 2)}`);
}

/** A line of progress, with its label in a column. */
export function labelled(label: string, text: string): string {
  return `${label.padEnd(8)} ${text}`;
}
