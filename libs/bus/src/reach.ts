import type { Caller } from "./tool.ts";

// What a key reaches. The operator, who is no `Caller`, reaches everything.

/** `.` or `..` as a step of a path, however a server may come to read it. */
const DOT_SEGMENT = /(^|[/\\]|%(25)*(2f|5c))(\.|%(25)*2e){1,2}($|[/\\?#;\s]|%(25)*(2f|5c|00))|\p{Cc}/iu;

/** A key that is kept to some tools has only the prompts and resources that it names too. */
const allows = (caller: Caller | undefined, list: string[] | undefined, fits: (entry: string) => boolean): boolean =>
  list ? list.some(fits) : caller?.tools === undefined;

export function mayCall(caller: Caller | undefined, tool: string): boolean {
  return caller?.tools?.includes(tool) ?? true;
}

export function mayGetPrompt(caller: Caller | undefined, prompt: string): boolean {
  return allows(caller, caller?.prompts, (entry) => entry === prompt);
}

/** Also for a template, which a key reaches when it reaches all that the template stands for. */
export function mayRead(caller: Caller | undefined, uri: string): boolean {
  const begins = (start: string): boolean => uri.startsWith(start) && (start === "" || !DOT_SEGMENT.test(uri));
  return allows(caller, caller?.resources, (entry) =>
    entry.endsWith("*") ? begins(entry.slice(0, -1)) : entry === uri,
  );
}

export function mayReadAny(caller: Caller | undefined): boolean {
  return allows(caller, caller?.resources, () => true);
}
