import { z } from "zod";
import { DURATION_RULE, parseDuration } from "./dates.ts";
import { UserError } from "./errors.ts";

export const text = z.string().optional();

export const httpUrl = (example: string): z.ZodType<string, string> =>
  z
    .url({ protocol: /^https?$/, error: `must be an http or https address, such as ${example}` })
    .transform((url) => url.replace(/\/+$/, ""));

export const origin = (fallback: string): z.ZodType<string, string | undefined> => httpUrl(fallback).default(fallback);

export const wholeNumber = (min: number, max: number): z.ZodType<number, string> => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.string().regex(/^\d+$/, error).transform(Number).pipe(z.number().min(min, error).max(max, error));
};

const port = wholeNumber(0, 65_535);

/** In milliseconds. */
export const duration = z.string().transform(parseDuration).pipe(z.number(DURATION_RULE));

export const flag = z.stringbool({ error: "must be 1 or 0" }).default(false);

const list = z.string().transform((value) => value.split(/\s*,\s*/).filter(Boolean));

/** A password may hold a % that starts no escape. */
function isPercentEncoded(value: string): boolean {
  try {
    decodeURIComponent(value);
    return true;
  } catch {
    return false;
  }
}

/** As curl takes it: without a scheme it is HTTP, and with `socks5h` the proxy resolves names, as ours always does. */
const proxyUrl = z
  .string()
  .transform((value) => (value.includes("://") ? value.replace(/^socks5?h?:/, "socks5:") : `http://${value}`))
  .transform((value) => (isPercentEncoded(value) ? value : value.replaceAll("%", "%25")))
  .pipe(
    z.url({
      protocol: /^(https?|socks5)$/,
      error:
        "must be an http, https or socks5 proxy, such as http://proxy:3128, with any # or / in its password percent-encoded",
    }),
  );

function isNatsUrl(value: string): boolean {
  const url = URL.parse(value.includes("://") ? value : `nats://${value}`);
  return url !== null && ["nats:", "tls:"].includes(url.protocol) && url.hostname !== "";
}

/** Kept as it is written, since a last slash may be part of its name. */
const issuerUrl = z
  .string()
  .refine(
    (value) => /^https?:\/\/[^\s@?#/]+(\/[^\s?#]*)?$/.test(value) && URL.canParse(value),
    "must be an https address with no password or query, such as https://login.example.com/realms/shop",
  );

const scopes = z
  .string()
  .regex(/^[ !#-[\]-~]{1,1000}$/, "must be scopes with spaces between them, in up to 1,000 ASCII characters")
  .transform((value) => value.split(/ +/));

const variablesSchema = z.object({
  NATS_URL: list
    .refine(
      (urls) => urls.length > 0 && urls.every(isNatsUrl),
      "must be addresses such as nats://user:password@host:4222, separated by commas",
    )
    .optional(),
  NATS_CREDS: text,
  TOOLBUS_STORAGE_REPLICAS: wholeNumber(1, 5).default(1),
  TOOLBUS_MEMORY_BUDGET: wholeNumber(16, 1_000_000).optional(),
  TOOLBUS_DATA_DIR: text,
  TOOLBUS_HOST: z.string().default("127.0.0.1"),
  TOOLBUS_BRIDGE_PORT: port.default(8700),
  TOOLBUS_ORCHESTRATOR_PORT: port.default(8701),
  TOOLBUS_WORKER_PORT: port.optional(),
  TOOLBUS_MCP_URL: httpUrl("http://127.0.0.1:8700/mcp").optional(),
  TOOLBUS_ORCHESTRATOR_URL: httpUrl("http://127.0.0.1:8701").optional(),
  TOOLBUS_API_KEY: text,
  TOOLBUS_ALLOWED_HOSTS: list.default([]),
  TOOLBUS_OPEN: flag,
  TOOLBUS_REQUIRE_KEYS: flag,
  TOOLBUS_OIDC_ISSUER: issuerUrl.optional(),
  TOOLBUS_OIDC_AUDIENCE: text,
  TOOLBUS_OIDC_CLIENT_ID: text,
  TOOLBUS_OIDC_SCOPES: scopes.default(["tool:*", "assistant:*", "staff"]),
  HTTP_PROXY: proxyUrl.optional(),
  HTTPS_PROXY: proxyUrl.optional(),
  NO_PROXY: z
    .string()
    .transform((value) => value.split(/[\s,]+/).filter(Boolean))
    .default([]),
  TOOLBUS_CONTACT: z
    .string()
    .regex(/^[!-~]{3,200}$/, "must be an e-mail or web address, in ASCII")
    .optional(),
  TOOLBUS_SAMPLE: flag,
  TOOLBUS_LOG_LEVEL: z
    .enum(["debug", "info", "warn", "error", "silent"], "must be debug, info, warn, error or silent")
    .optional(),
  TOOLBUS_JAEGER_URL: httpUrl("http://localhost:16686").optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: httpUrl("http://localhost:4318").optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: httpUrl("http://localhost:4318/v1/traces").optional(),
  OTEL_EXPORTER_OTLP_PROTOCOL: z.string().default("http/json"),
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: text,
  OTEL_TRACES_EXPORTER: text,
  OTEL_SDK_DISABLED: flag,
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: text,
});

/** With half of these a service would stay open, or take tokens that were meant for another. */
const schema = variablesSchema.superRefine((values, context) => {
  const needed = ["TOOLBUS_OIDC_ISSUER", "TOOLBUS_OIDC_AUDIENCE"] as const;
  const given = [...needed, "TOOLBUS_OIDC_CLIENT_ID" as const].find((name) => values[name]);
  for (const name of needed) {
    if (given && !values[name])
      context.addIssue({ code: "custom", path: [name], message: `must be set, since ${given} is` });
  }
});

/** The settings that every process has, under the names of their environment variables. */
export type Settings = z.infer<typeof schema>;

/** A service's own settings: an object of variables, and perhaps a transform for defaults that follow another. */
export type SettingsSchema<Own extends object = object> = z.ZodType<Own, Record<string, unknown>>;

/** The variables that these schemas read. By default, those that every process reads. */
export function settingNames(schemas: SettingsSchema[] = [schema]): string[] {
  return [...new Set(schemas.flatMap((each) => Object.keys(z.toJSONSchema(each, { io: "input" }).properties ?? {})))];
}

/**
 * Checks the common settings and each service's `own` at once; an empty value counts as unset. Throws one `UserError`
 * that names every wrong variable. It never repeats a value, since an address can hold a password.
 */
export function readSettings<Own extends object = object>(
  variables: Record<string, string | undefined>,
  ...own: [SettingsSchema<Own>, ...SettingsSchema[]] | []
): Settings & Own {
  // The proxy variables have no agreed case, and Docker may set one case while Compose sets the other.
  const proxies = {
    HTTP_PROXY: variables.http_proxy || variables.HTTP_PROXY,
    HTTPS_PROXY: variables.https_proxy || variables.HTTPS_PROXY,
    NO_PROXY: [variables.no_proxy, variables.NO_PROXY].join(" "),
  };
  const given = Object.entries({ ...variables, ...proxies }).flatMap(([name, value]) =>
    value?.trim() ? [[name, value.trim()]] : [],
  );
  const values = Object.fromEntries(given);
  const parsed = [schema, ...own].map((each) => each.safeParse(values));
  const issues = parsed.flatMap(({ error }) => error?.issues ?? []);
  if (issues.length === 0) return Object.assign({}, ...parsed.map(({ data }) => data));
  const problems = new Set(issues.map((issue) => `  ${String(issue.path[0])} ${issue.message}.`));
  throw new UserError(["Fix these settings in the environment or in .env:", ...problems].join("\n"));
}
