/* The form that comes with a tool's question: MCP's flat object of simple fields. */
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { Question } from "@toolbus/agent-client";
import { LongInteger } from "@toolbus/runtime";
import { type FormField, formFieldsOf, readField } from "@toolbus/runtime/form";
import { rounded } from "@toolbus/runtime/json";
import { z } from "zod";

const MAX_PROBLEMS = 5;
const QUOTED_CHARS = 100;

const valueSchema = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);

function notAChoice({ choices, kind }: FormField): string {
  return `must be ${kind === "choices" ? "a list of" : "one of"} ${choices.map(({ text }) => text).join(", ")}`;
}

/** Ajv compares numbers, which cannot tell a long integer from its neighbours. */
function longFaultOf(field: FormField, given: unknown): string | undefined {
  const digits = JSON.stringify(given);
  const problem = /^-?\d{16,}$/.test(digits) ? readField(field, digits).problem : undefined;
  if (problem?.code === "tooSmall") return `must be >= ${problem.limit}`;
  if (problem?.code === "tooLarge") return `must be <= ${problem.limit}`;
  return problem?.code === "choice" ? notAChoice(field) : undefined;
}

function faultOf(field: FormField, given: unknown, ajv: AjvJsonSchemaValidator): string | undefined {
  const { schema, choices } = field;
  const value = rounded(given);
  // Rounded, two long choices may be the same, which `oneOf` and `enum` do not allow.
  if (field.kind === "choice" && choices.some((choice) => choice.value instanceof LongInteger))
    return choices.some((choice) => JSON.stringify(choice.value) === JSON.stringify(given))
      ? undefined
      : notAChoice(field);
  let fault: string | undefined;
  try {
    fault = ajv.getValidator(Object(rounded(schema)))(value).errorMessage;
  } catch {
    // A schema that does not compile leaves the judgement to its tool.
  }
  if (!fault) {
    return valueSchema.safeParse(value).success
      ? longFaultOf(field, given)
      : "must be text, a number, true, false or a list of texts";
  }
  if (choices.length > 0 && ![value].flat().every((each) => choices.some((choice) => choice.value === each)))
    return notAChoice(field);
  return fault.replaceAll(/(?<=^|, )data\S* /g, "");
}

/** What is wrong with an answer, naming each field. Nothing if it fits the form. */
export function problemsOf(question: Question, content: Record<string, unknown>): string | undefined {
  const fields = formFieldsOf(question.requestedSchema);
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
