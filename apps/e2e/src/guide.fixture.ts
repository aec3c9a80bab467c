import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { marked } from "marked";
import { ROOT } from "./fixtures.ts";

/** The commands of a page of the manual, block by block. */
export function blocksOf(page: string): string[] {
  const tokens = marked.lexer(readFileSync(`${ROOT}docs/${page}`, "utf8"));
  return tokens.flatMap((token) => (token.type === "code" && token.lang === "sh" ? String(token.text) : []));
}

/** In one shell, which stops at the first command that fails. */
export function runBlocks(
  blocks: string[],
  env: NodeJS.ProcessEnv,
  cwd = ROOT,
): Promise<{ stdout: string; stderr: string }> {
  return promisify(execFile)("bash", ["-euc", blocks.join("\n")], { cwd, env, maxBuffer: 2 ** 26 });
}
