import { openApiDocument } from "@toolbus/orchestrator/openapi";
import { z } from "zod";
import { asSchema, type Field, fieldBlocks, fieldsOf, type Schema, typeOf } from "../fields.ts";
import { type Blocks, code, firstTime, type Page, prose, sentence, table } from "../markdown.ts";
import type { Source } from "../source.ts";
import { namedTags } from "./tags.ts";

const schema = z.unknown().transform(asSchema);
const content = z.record(z.string(), z.object({ schema })).default({});

const operationSchema = z.object({
  summary: z.string(),
  description: z.string().optional(),
  security: z.array(z.unknown()).optional(),
  parameters: z.array(z.object({ in: z.string(), name: z.string(), description: z.string().optional() })),
  requestBody: z.object({ content }).optional(),
  responses: z.record(z.string(), z.object({ description: z.string(), content })),
});

const documentSchema = z.object({
  info: z.object({ description: z.string().optional() }),
  paths: z.record(z.string(), z.record(z.string(), operationSchema)),
  components: z.object({ schemas: z.record(z.string(), schema) }),
});

function bodiesOf(bodies: z.infer<typeof content> = {}): string {
  return Object.entries(bodies)
    .map(([type, body]) => `${type === "text/event-stream" ? "a stream of " : ""}${typeOf(body.schema)}`)
    .join(" or ");
}

function operationBlocks(route: string, operation: z.infer<typeof operationSchema>): Blocks {
  const { summary, description, security, parameters, requestBody, responses } = operation;
  const facts = [
    sentence(summary),
    prose(description),
    security?.length === 0 && "It needs no key.",
    requestBody && `Takes ${bodiesOf(requestBody.content)}.`,
    responses[200] && `Gives ${bodiesOf(responses[200].content)}.`,
  ];
  const items = [
    ...parameters
      .filter((each) => each.in !== "path")
      .map((each) => `${code(each.in === "query" ? `?${each.name}` : each.name)}: ${prose(each.description)}`),
    ...Object.entries(responses)
      .filter(([status]) => Number(status) >= 400)
      .map(([status, response]) => `${status}: ${prose(response.description)}`),
  ];
  return [`### ${code(route)}`, facts.filter(Boolean).join(" "), items.map((item) => `- ${item}`).join("\n")];
}

/** A schema and its fields. Those of a union of events are named by the event, as in `RUN_ERROR.code`. */
function variantFields(name: string, whole: Schema): Field[] {
  return (whole.oneOf ?? whole.anyOf ?? [whole]).flatMap((variant) => {
    const { name: custom, type } = variant.properties ?? {};
    const label = variant === whole ? name : (custom?.const ?? type?.const);
    const path = typeof label === "string" ? label : name;
    return [{ path, optional: false, schema: variant }, ...fieldsOf(variant, path)];
  });
}

export function routes(tagged: Source[]): Page {
  const { info, paths, components } = documentSchema.parse(openApiDocument());
  const isNew = firstTime();
  const explained = Object.entries(components.schemas)
    // An evaluation case is a file too, and files.md has it.
    .filter(([name]) => name !== "Case")
    .flatMap(([name, each]) => variantFields(name, each))
    .filter(({ schema: { description } }) => description && isNew(description));
  return {
    title: "Routes",
    from: "the OpenAPI document, which the orchestrator serves with every schema at `/v1/openapi.json`, and `@route` comments",
    body: [
      "## The bridge, health and metrics",
      table(
        ["Path", "Meaning"],
        namedTags(tagged, "route").map(({ name, text }) => [code(name), prose(text)]),
      ),
      "## The agent API",
      prose(info.description),
      Object.entries(paths).map(([path, methods]) =>
        Object.entries(methods).map(([method, operation]) =>
          operationBlocks(`${method.toUpperCase()} ${path}`, operation),
        ),
      ),
      "## Notes on fields",
      fieldBlocks(explained),
    ],
  };
}
