import { relative } from "node:path";
import { readTextFile } from "@toolbus/runtime/text";
import { z } from "zod";

const diagnosticSchema = z.object({ message: z.string(), snippet: z.string().nullish(), startLine: z.number() });

/**
 * A file as JavaScript, with its source map. Types are dropped and not checked, as is an import that brings only types.
 * Throws an error that shows the line of a mistake in the syntax.
 */
export async function transpile(path: string): Promise<string> {
  const { default: swc } = await import("@swc/wasm-typescript");
  try {
    const { code, map = "" } = swc.transformSync(readTextFile(path), {
      mode: "transform",
      module: true,
      filename: path,
      sourceMap: true,
      transform: { verbatimModuleSyntax: false, nativeClassProperties: true },
    });
    return `${code}\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString("base64")}`;
  } catch (cause) {
    const { data } = diagnosticSchema.safeParse(cause);
    if (!data) throw cause;
    const { startLine, message, snippet } = data;
    throw new Error(`${relative(".", path)}:${startLine}: ${message}\n${snippet ?? ""}`.trimEnd(), { cause });
  }
}
