import type { Node } from "oxc-parser";
import { type Blocks, code, link, type Page, prose } from "../markdown.ts";
import { docOf, parseSource, type Source, textOf } from "../source.ts";

const MODULES = { toolbus: "libs/bus/src/tool.ts", "toolbus/testing": "libs/testing/src/api.d.ts" };

/** On one line, without the comments in it and what only the compiler needs. */
function compact(text: string): string {
  const bare = text.replace(/\/\*\*.*?\*\/|this: void,?|^(declare|readonly) /gs, "").replace(/\s+/g, " ");
  return code(bare.replace(/(?<=[(<]) |,? (?=[)>])|(?<== )\| |;(?= \})|[; ]+$/g, ""));
}

/** An item for each member that has a comment, and one for the rest. */
function memberList(source: Source, members: Node[]): string {
  const all = members.map((member) => ({
    written: compact(textOf(source, member)),
    doc: prose(docOf(source, member)),
  }));
  const plain = all.filter(({ doc }) => !doc).map(({ written }) => written);
  const items = [plain.join(", "), ...all.filter(({ doc }) => doc).map(({ written, doc }) => `${written}: ${doc}`)];
  return items
    .filter(Boolean)
    .map((item) => `- ${item}`)
    .join("\n");
}

function exportBlocks(source: Source, statement: Node): Blocks {
  if (statement.type !== "ExportNamedDeclaration" || !statement.declaration) return [];
  const { declaration } = statement;
  if (!("id" in declaration) || declaration.id?.type !== "Identifier") return [];
  const lead = [`### ${declaration.id.name}`, prose(docOf(source, statement))];
  const head = (body: Node | null): string =>
    compact(source.text.slice(declaration.start, body?.start ?? declaration.end));
  if (declaration.type === "FunctionDeclaration") return [lead, head(declaration.body)];
  if (declaration.type === "TSInterfaceDeclaration")
    return [
      lead,
      declaration.extends.length > 0 ? head(declaration.body) : "",
      memberList(source, declaration.body.body),
    ];
  if (declaration.type !== "TSTypeAliasDeclaration") return [lead, head(null)];

  const { typeAnnotation: type } = declaration;
  const parts = type.type === "TSIntersectionType" || type.type === "TSUnionType" ? type.types : [type];
  const members = parts.flatMap((part) => (part.type === "TSTypeLiteral" ? part.members : []));
  return [
    lead,
    head(null),
    memberList(
      source,
      members.filter((member) => docOf(source, member)),
    ),
  ];
}

export function api(): Page {
  return {
    title: "The package's API",
    from: Object.values(MODULES)
      .map((path) => link(path, path))
      .join(" and "),
    body: Object.entries(MODULES).map(([name, path]) => {
      const source = parseSource(path);
      return [`## ${code(name)}`, source.program.body.map((statement) => exportBlocks(source, statement))];
    }),
  };
}
