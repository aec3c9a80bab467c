import { existsSync } from "node:fs";
import { join } from "node:path";
import { projectJsonSchema, WORKER_KINDS } from "@toolbus/cli/project-schema";
import { assistantSchema } from "@toolbus/orchestrator/assistant";
import { caseSchema } from "@toolbus/orchestrator/case";
import { TRIGGER_KINDS } from "@toolbus/orchestrator/trigger";
import { FIELDS, namesOf, OWN_LAYOUT } from "@toolbus/orders-worker/layouts";
import { policySchema } from "@toolbus/orders-worker/policy";
import { parse } from "yaml";
import { described } from "../faults.ts";
import { type Field, fieldsOf, fieldBlocks, type Schema, schemaOf } from "../fields.ts";
import { type Blocks, code, codes, link, type Page, prose, sections, table } from "../markdown.ts";
import { commentAbove, constantNamed, docOf, parseSource, propertiesOf, ROOT, read } from "../source.ts";

const CHART = "deploy/helm/values.schema.json";
const CHART_DEFAULTS = "deploy/helm/values.yaml";

const schemaBlocks = (schema: Schema): Blocks => [prose(schema.description), fieldBlocks(fieldsOf(schema))];

/** One table for all kinds of an entry, since they share most fields. */
function kindBlocks(kinds: Record<string, unknown>): Blocks {
  const all = Object.entries(kinds).flatMap(([kind, schema]) =>
    fieldsOf(schemaOf(schema)).map((field) => ({ kind, ...field })),
  );
  const fields = all.flatMap((field): Field[] => {
    const alike = all.filter(
      ({ path, schema }) => path === field.path && schema.description === field.schema.description,
    );
    if (alike[0] !== field) return [];
    const owners = alike.map(({ kind }) => kind);
    const isPlain = owners.length === Object.keys(kinds).length || owners.join() === field.path;
    const description = `${isPlain ? "" : `With ${codes(owners)}. `}${field.schema.description ?? ""}`;
    return [{ ...field, schema: { ...field.schema, description } }];
  });
  return [`The kinds are ${codes(Object.keys(kinds))}, each with the field of its name.`, fieldBlocks(fields)];
}

function orderColumns(): Blocks {
  const source = parseSource("apps/orders-worker/src/import/layouts/layouts.ts");
  const { statement, value } = constantNamed(source, "OWN_NAMES");
  const meanings = new Map(propertiesOf(value).map(({ name, property }) => [name, docOf(source, property)]));
  const rows = FIELDS.map((field) => [
    code(field),
    prose(meanings.get(field)),
    prose(
      namesOf(field, OWN_LAYOUT)
        .filter((name) => name !== field)
        .join(", "),
    ),
  ]);
  return [prose(docOf(source, statement)), table(["Field", "Meaning", "Other names"], rows)];
}

export function files(): Page {
  const project = schemaOf(projectJsonSchema());
  return {
    title: "Files",
    from: "the schemas that read them. `?` marks an optional field",
    body: [
      "## toolbus.yaml",
      prose(project.description),
      fieldBlocks(fieldsOf(project).filter(({ path }) => /^\w+$/.test(path))),
      "### Workers",
      kindBlocks(WORKER_KINDS),
      "### Assistants",
      schemaBlocks(schemaOf(assistantSchema)),
      "### Triggers",
      kindBlocks(TRIGGER_KINDS),
      "## An evaluation case",
      "Earlier calls have the fields of `calls`, and `assistant` has those of an assistant above.",
      fieldBlocks(
        fieldsOf(schemaOf(caseSchema)).filter(({ path }) => !/^(assistant|messages\[\]\.calls\[\])\./.test(path)),
      ),
      "## A return policy",
      prose(commentAbove("apps/orders-worker/src/policy.ts", "policySchema")),
      schemaBlocks(schemaOf(policySchema)),
      "## An export of orders",
      orderColumns(),
    ],
  };
}

/** Nothing for a value that is missing or empty. */
function valueAt(values: unknown, path: string): unknown {
  const value = path.split(".").reduce((within, key) => Object(within)[key], values);
  return ['""', "[]", "{}", "null"].includes(JSON.stringify(value)) ? undefined : value;
}

export function chart(): Page | undefined {
  if (!existsSync(join(ROOT, CHART))) return undefined;
  const defaults: unknown = parse(read(CHART_DEFAULTS));
  const values = fieldsOf(schemaOf(JSON.parse(read(CHART)))).map(({ path, schema }) => ({
    path,
    optional: false,
    schema: { ...schema, default: schema.default ?? (schema.properties ? undefined : valueAt(defaults, path)) },
  }));
  for (const { path, schema } of values) described(`${CHART}: ${path}`, schema.description);
  const groupOf = ({ path }: Field): string => {
    const [top = ""] = path.split(/[.[]/);
    return values.some((other) => other.path.startsWith(`${top}.`)) ? top : "General";
  };
  return {
    title: "The Helm chart's values",
    from: `${link("values.schema.json", CHART)} and ${link("values.yaml", CHART_DEFAULTS)}`,
    body: sections(values, groupOf, (group) => fieldBlocks(group, "Value")),
  };
}
