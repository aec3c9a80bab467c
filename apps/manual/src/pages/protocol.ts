import * as wire from "@toolbus/bus/protocol";
import type { Node } from "oxc-parser";
import { z } from "zod";
import { asSchema, type Field, fieldsOf, fieldBlocks, type Schema, typeOf } from "../fields.ts";
import { code, link, type Page, prose, table } from "../markdown.ts";
import { constantsOf, docOf, parseSource, propertiesOf, type Source } from "../source.ts";

const PROTOCOL = "libs/bus/src/protocol.ts";
const exported: Record<string, unknown> = wire;

/** The fields of a schema, described by the doc comments in its declaration. */
export function commentedFields(source: Source, declaration: Node | undefined, schema: Schema): Field[] {
  return fieldsOf(schema).map((field) => {
    let found: { value?: Node; property?: Node } | undefined = { value: declaration };
    for (const key of field.path.replaceAll("[]", "").split("."))
      found = propertiesOf(found?.value).find(({ name }) => name === key);
    const description = (found?.property && docOf(source, found.property)) || field.schema.description;
    return { ...field, schema: { ...field.schema, description } };
  });
}

/** A function that makes a subject is called with the names of its parameters. */
function subjectPatterns(source: Source): string[][] {
  return source.program.body.flatMap((statement) => {
    const declaration = statement.type === "ExportNamedDeclaration" && statement.declaration;
    if (!declaration || declaration.type !== "FunctionDeclaration" || !declaration.id?.name.endsWith("Subject"))
      return [];
    const make = exported[declaration.id.name];
    const names = declaration.params.map((each) => (each.type === "Identifier" ? each.name.toUpperCase() : ""));
    return typeof make === "function" ? [[code(make(...names)), prose(docOf(source, statement))]] : [];
  });
}

export function protocol(): Page {
  const source = parseSource(PROTOCOL);
  const constants = constantsOf(source)
    .filter(({ name }) => name in exported)
    .map((each) => ({ ...each, is: exported[each.name], text: prose(docOf(source, each.statement)) }));
  const subjects = constants.filter(({ name }) => name.endsWith("_SUBJECT"));
  const names = constants.filter(
    (each) =>
      !subjects.includes(each) && ["string", "number"].includes(typeof each.is) && !each.name.startsWith("MAX_"),
  );
  const keys: Record<string, string> = wire.META;
  const metadata = propertiesOf(constants.find(({ is }) => is === keys)?.value);

  // In a registry, one message refers to another by name.
  const registry = z.registry<{ id: string }>();
  // A bare map is no message, and fields of several meanings share it.
  for (const { name, is } of constants)
    if (is instanceof z.ZodType && !(is instanceof z.ZodRecord)) registry.add(is, { id: name });
  const { schemas } = z.toJSONSchema(registry, { io: "input", unrepresentable: "any" });

  return {
    title: "The worker protocol's subjects and messages",
    from: `${link("protocol.ts", PROTOCOL)}. \`?\` marks an optional field`,
    body: [
      "## Subjects",
      table(
        ["Subject", "Meaning"],
        [...subjectPatterns(source), ...subjects.map(({ is, text }) => [code(String(is)), text])],
      ),
      "## Constants",
      table(
        ["Name", "Value", "Meaning"],
        names.map(({ name, is, text }) => [code(name), code(String(is)), text]),
      ),
      "## Metadata",
      table(
        ["Key", "Meaning"],
        metadata.map(({ name, property }) => [code(keys[name] ?? name), prose(docOf(source, property))]),
      ),
      "## Messages",
      constants
        .filter(({ name }) => name in schemas)
        .map(({ name, value, text }) => {
          const schema = asSchema(schemas[name]);
          return [
            `### ${name}`,
            text,
            schema.properties ? fieldBlocks(commentedFields(source, value, schema)) : `Type: ${typeOf(schema)}.`,
          ];
        }),
    ],
  };
}
