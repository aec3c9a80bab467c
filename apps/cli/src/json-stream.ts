import { readableJson } from "@toolbus/agent-client";

const isStream = (value: unknown): value is AsyncIterable<unknown> =>
  typeof value === "object" && value !== null && Symbol.asyncIterator in value;

async function* piecesOf(value: unknown, indent: string): AsyncGenerator<string> {
  const inner = `${indent}  `;
  let count = 0;
  if (isStream(value)) {
    for await (const item of value) {
      yield `${count++ > 0 ? "," : "["}${inner}`;
      yield* piecesOf(item, inner);
    }
    yield count > 0 ? `${indent}]` : "[]";
  } else if (typeof value === "object" && value !== null && Object.values(value).some(isStream)) {
    for (const [name, field] of Object.entries(value)) {
      if (field === undefined) continue;
      yield `${count++ > 0 ? "," : "{"}${inner}${readableJson(name).trimEnd()}: `;
      yield* piecesOf(field, inner);
    }
    yield `${indent}}`;
  } else yield readableJson(value).trimEnd().replaceAll("\n", indent);
}

/** `readableJson`, piece by piece, for an object whose fields may be async iterables. Those are written as arrays. */
export async function* streamJson(document: object): AsyncGenerator<string> {
  yield* piecesOf(document, "\n");
  yield "\n";
}
