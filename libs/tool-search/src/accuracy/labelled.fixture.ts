import { readFileSync } from "node:fs";
import type { Searchable } from "../documents.ts";

export interface Question {
  /** The name of the right tool. */
  tool: string;
  question: string;
  keywords: string;
}

const rowsOf = (file: string): string[][] =>
  readFileSync(new URL(file, import.meta.url), "utf8")
    .split("\n")
    .filter((line) => line && !line.startsWith("#"))
    .map((line) => line.split("|").map((cell) => cell.trim()));

/** 500 invented tools of 32 servers, a third of them described in Chinese. */
export function readCatalogue(): Searchable[] {
  let server = "";
  return rowsOf("catalogue.txt").flatMap(([name = "", description, parameters = ""]) => {
    if (name.startsWith("[")) {
      server = name.slice(1, -1);
      return [];
    }
    const properties = (parameters ? parameters.split(", ") : []).map((parameter) => {
      const [key, meaning] = parameter.split(":");
      return [key, { type: "string", description: meaning }];
    });
    const inputSchema = { type: "object", properties: Object.fromEntries(properties) };
    return { name: `${server}_${name}`, description, inputSchema };
  });
}

export const readQuestions = (set: "scored" | "tuning"): Question[] =>
  rowsOf(`${set}.txt`).map(([tool = "", question = "", keywords = ""]) => ({ tool, question, keywords }));
