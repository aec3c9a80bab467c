// What only the source text has: doc comments, and the constants that a module keeps to itself.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Node, type Program, parseSync, Visitor, type VisitorObject } from "oxc-parser";
import { fail } from "./faults.ts";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");

const DEVELOPMENT_ONLY = ["apps/bench", "apps/e2e", "apps/manual", "libs/testkit"];

interface DocComment {
  place: string;
  /** All before its first tag. */
  text: string;
  tags: { tag: string; text: string }[];
  /** Where the code that follows it starts. */
  subject: number;
}

export interface Source {
  path: string;
  text: string;
  program: Program;
  comments: DocComment[];
}

const placeAt = (path: string, text: string, offset: number): string =>
  `${path}:${text.slice(0, offset).split("\n").length}`;

export const placeOf = ({ path, text }: Source, node: Node): string => placeAt(path, text, node.start);

export function parseSource(path: string, text = read(path)): Source {
  const { program, comments, errors } = parseSync(path, text, { preserveParens: false });
  if (errors[0]) fail(path, errors[0].message);
  const docs = comments.filter(({ type, value }) => type === "Block" && value.startsWith("*"));
  return {
    path,
    text,
    program,
    comments: docs.map(({ value, start, end }) => {
      const [lead = "", ...tags] = `\n${value.replace(/^[ \t]*\*[ \t]*/gm, "")}`.split(/\n@/);
      return {
        place: placeAt(path, text, start),
        text: lead.trim(),
        tags: tags.map((each) => {
          const [tag = "", ...words] = each.trim().split(/\s+/);
          return { tag, text: words.join(" ") };
        }),
        subject: text.length - text.slice(end).trimStart().length,
      };
    }),
  };
}

/** The product's source files in which `pattern` occurs, by path. */
export function sourcesWith(pattern: RegExp): Source[] {
  const list = (folder: string, recursive = false): string[] =>
    readdirSync(join(ROOT, folder), { recursive, encoding: "utf8" }).map((name) => `${folder}/${name}`);
  return [...list("apps"), ...list("libs")]
    .filter((folder) => !DEVELOPMENT_ONLY.includes(folder))
    .flatMap((folder) => list(`${folder}/src`, true))
    .filter((path) => /(?<!\.test|\.fixture|\.bench)\.tsx?$/.test(path) && pattern.test(read(path)))
    .toSorted()
    .map((path) => parseSource(path));
}

export function visit({ program }: Source, visitor: VisitorObject): void {
  new Visitor(visitor).visit(program);
}

/** The doc comment directly above a node, without its tags. */
export function docOf({ comments }: Source, node: Node): string {
  return comments.find(({ subject }) => subject === node.start)?.text ?? "";
}

export const textOf = ({ text }: Source, node: Node): string => text.slice(node.start, node.end);

export interface Constant {
  name: string;
  value: Node;
  /** With its `export`, which is what a comment stands above. */
  statement: Node;
}

export function constantsOf({ program }: Source): Constant[] {
  return program.body.flatMap((statement) => {
    const declaration = statement.type === "ExportNamedDeclaration" ? statement.declaration : statement;
    if (declaration?.type !== "VariableDeclaration") return [];
    return declaration.declarations.flatMap(({ id, init }) =>
      id.type === "Identifier" && init ? [{ name: id.name, value: init, statement }] : [],
    );
  });
}

export function constantNamed(source: Source, name: string): Constant {
  return constantsOf(source).find((each) => each.name === name) ?? fail(source.path, `it has no const ${name}`);
}

export function commentAbove(path: string, name: string): string {
  const source = parseSource(path);
  return docOf(source, constantNamed(source, name).statement);
}

/** The properties of the outermost object literal in a node, as in `z.object({ … })`. */
export function propertiesOf(node: Node | undefined): { name: string; value: Node; property: Node }[] {
  if (node?.type === "TSAsExpression" || node?.type === "TSSatisfiesExpression") return propertiesOf(node.expression);
  if (node?.type === "MemberExpression") return propertiesOf(node.object);
  if (node?.type === "CallExpression") return [node.callee, ...node.arguments].flatMap(propertiesOf);
  if (node?.type !== "ObjectExpression") return [];
  return node.properties.flatMap((property) => {
    if (property.type !== "Property") return [];
    const { key, value } = property;
    if (key.type === "Identifier") return [{ name: key.name, value, property }];
    return key.type === "Literal" ? [{ name: String(key.value), value, property }] : [];
  });
}

const OPERATORS: Record<string, (left: number, right: number) => number> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
  "**": (left, right) => left ** right,
};

/** The value of literals, of arithmetic on them, and of the file's constants that are made so. No code is run. */
export function evaluate(source: Source, node: Node): unknown {
  const valueOf = (part: Node): unknown => evaluate(source, part);
  if (node.type === "Literal") return node.value;
  if (node.type === "TSAsExpression" || node.type === "TSSatisfiesExpression") return valueOf(node.expression);
  if (node.type === "SpreadElement") return valueOf(node.argument);
  if (node.type === "ArrayExpression") return node.elements.flatMap((element) => element && valueOf(element));
  if (node.type === "ObjectExpression")
    return Object.fromEntries(propertiesOf(node).map(({ name, value }) => [name, valueOf(value)]));
  if (node.type === "Identifier") {
    const constant = constantsOf(source).find(({ name }) => name === node.name);
    if (constant) return valueOf(constant.value);
  }
  if (node.type === "BinaryExpression") {
    const [left, right, operate] = [valueOf(node.left), valueOf(node.right), OPERATORS[node.operator]];
    if (operate && typeof left === "number" && typeof right === "number") return operate(left, right);
  }
  return fail(placeOf(source, node), `the manual cannot tell the value of ${textOf(source, node)}`);
}
