/* The form that comes with a tool's question: MCP's flat object of simple fields. */
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { Question } from "@toolbus/agent-client";
import { z } from "zod";

const MAX_PROBLEMS = 5;
const QUOTED_CHARS = 100;

const optional = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const options = optional(z.array(z.object({ const: z.string(), title: z.string().optional() })));
const choicesSchema = z.object({
  enum: optional(z.array(z.string())),
  enumNames: optional(z.array(z.string())),
  oneOf: options,
  anyOf: options,
});
const fieldSchema = choicesSchema.extend({
  type: optional(z.string()),
  title: optional(z.string()),
  description: optional(z.string()),
  format: optional(z.string()),
  items: optional(choicesSchema),
});
const formSchema = z.object({
  properties: z.record(z.string(), z.unknown()).catch({}),
  required: z.array(z.string()).catch([]),
});

export interface Field extends Pick<z.infer<typeof fieldSchema>, "type" | "title" | "description" | "format"> {
  name: string;
  required: boolean;
  /** What may be chosen. A field of type `array` takes several. */
  choices?: { value: string; title?: string }[];
  schema: unknown;
}

function choicesOf({ enum: values, enumNames, oneOf, anyOf }: z.infer<typeof choicesSchema>): Field["choices"] {
  return (
    values?.map((value, at) => ({ value, title: enumNames?.[at] })) ??
    (oneOf ?? anyOf)?.map(({ const: value, title }) => ({ value, title }))
  );
}

export function fieldsOf({ requestedSchema }: Question): Field[] {
  const { properties, required } = formSchema.parse(requestedSchema);
  return [...new Set([...Object.keys(properties), ...required])].map((name) => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : {};
    const field = fieldSchema.safeParse(schema).data ?? {};
    const { type, title, description, format } = field;
    const choices = choicesOf(field.items ?? field);
    return { name, required: required.includes(name), type, title, description, format, choices, schema };
  });
}

const valueSchema = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);

function faultOf({ schema, choices, type }: Field, given: unknown, ajv: AjvJsonSchemaValidator): string | undefined {
  // Through JSON, so that a long integer is checked as a number.
  const [plainSchema, value] = JSON.parse(JSON.stringify([schema, given]));
  let fault: string | undefined;
  try {
    fault = ajv.getValidator(plainSchema)(value).errorMessage;
  } catch {
    // A schema that does not compile leaves the judgement to its tool.
  }
  if (!fault)
    return valueSchema.safeParse(value).success ? undefined : "must be text, a number, true, false or a list of texts";
  if (choices && ![value].flat().every((each) => choices.some((choice) => choice.value === each))) {
    const values = choices.map((choice) => choice.value).join(", ");
    return `must be ${type === "array" ? "a list of" : "one of"} ${values}`;
  }
  return fault.replaceAll(/(?<=^|, )data\S* /g, "");
}

/** What is wrong with an answer, naming each field. Nothing if it fits the form. */
export function problemsOf(question: Question, content: Record<string, unknown>): string | undefined {
  const fields = fieldsOf(question);
  // A validator keeps every schema that it has compiled, so it is not shared.
  const ajv = new AjvJsonSchemaValidator();
  const faults = fields.flatMap((field) => {
    if (!Object.hasOwn(content, field.name)) return field.required ? `${field.name} is required` : [];
    const fault = faultOf(field, content[field.name], ajv);
    return fault ? `${field.name} ${fault}` : [];
  });
  const strays = Object.keys(content).filter((key) => !fields.some(({ name }) => name === key));
  const problems = [...faults, ...strays.map((key) => `${key.slice(0, QUOTED_CHARS)} is not a field of the form`)];
  const more = problems.length > MAX_PROBLEMS ? [`${problems.length - MAX_PROBLEMS} more`] : [];
  return [...problems.slice(0, MAX_PROBLEMS), ...more].join("; ") || undefined;
}
