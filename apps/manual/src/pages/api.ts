import type { Node } from "oxc-parser";
import { type Blocks, code, link, type Page, prose, table } from "../markdown.ts";
import { docOf, parseSource, type Source, textOf } from "../source.ts";

const MODULES = { toolbus: "libs/bus/src/tool.ts", "toolbus/testing": "libs/testing/src/api.d.ts" };

/** On one line, without the comments in it and what only the compiler needs. */
function compact(text: string): string {
  const bare = text.replace(/\/\*\*.*?\*\/|this: void,?|^(declare|readonly) /gs, "").replace(/\s+/g, " ");
  return code(bare.replace(/(?<=\() |,? (?=\))|(?<== )\| |;(?= \})|[; ]+$/g, ""));
}

function exportBlocks(source: Source, statement: Node): Blocks {
  if (statement.type !== "ExportNamedDeclaration" || !statement.declaration) return [];
  const { declaration } = statement;
  if (!("id" in declaration) || declaration.id?.type !== "Identifier") return [];
  const lead = [`### ${declaration.id.name}`, prose(docOf(source, statement))];
  const head = (body: Node | null): string => compact(source.text.slice(declaration.start, body?.start ?? declaration.end));
  if (declaration.type !== "TSInterfaceDeclaration")
    return [lead, head(declaration.type === "FunctionDeclaration" ? declaration.body : null)];

  const members = declaration.body.body.map((member) => [compact(textOf(source, member)), prose(docOf(source, member))]);
  const isExplained = members.some(([, meaning]) => meaning);
  return [
    lead,
    declaration.extends.length > 0 ? head(declaration.body) : "",
    isExplained ? table(["Member", "Meaning"], members) : members.map(([member]) => member).join(", "),
  ];
}

export function api(): Page {
  return {
    title: "The package's API",
    from: Object.values(MODULES).map((path) => link(path, path)).join(" and "),
    body: Object.entries(MODULES).map(([name, path]) => {
      const source = parseSource(path);
      return [`## ${code(name)}`, source.program.body.map((statement) => exportBlocks(source, statement))];
    }),
  };
}
