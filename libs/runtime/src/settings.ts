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
  return z
    .string()
    .regex(/^\d+$/, error)
    .transform(Number)
    .pipe(z.number().min(min, error).max(max, error))
    .meta({ minimum: min, maximum: max });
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

const nats = {
  NATS_URL: list
    .refine(
      (urls) => urls.length > 0 && urls.every(isNatsUrl),
      "must be addresses such as nats://user:password@host:4222, separated by commas",
    )
    .optional()
    .describe(
      "Addresses, with commas. Without it, a private server is started. `tls://` refuses a server without " +
        "TLS. The first credentials serve for all addresses. Percent-encode a password (`@` is `%40`). A user " +
        "without a password is a token.",
    ),
  NATS_CREDS: text.describe(
    "A `.creds` file, for a server with operators and accounts. It replaces credentials in `NATS_URL`. The " +
      "account needs JetStream.",
  ),
  TOOLBUS_STORAGE_REPLICAS: wholeNumber(1, 5).default(1).describe("Copies of stored data in a cluster."),
  TOOLBUS_DATA_DIR: text.describe(
    "Where the private server keeps its data. The default is `.toolbus` in a project, and otherwise " +
      "`toolbus` under `XDG_DATA_HOME`, `LOCALAPPDATA`, `~/Library/Application Support` on macOS, or " +
      "`~/.local/share`.",
  ),
};

const addresses = {
  TOOLBUS_HOST: z.string().default("127.0.0.1").describe("The address that services listen on."),
  TOOLBUS_BRIDGE_PORT: port.default(8700).describe("The bridge's port. 0 takes a free one."),
  TOOLBUS_ORCHESTRATOR_PORT: port
    .default(8701)
    .describe("The port of the agent API and the console. 0 takes a free one."),
  TOOLBUS_WORKER_PORT: port.optional().describe("A port for a worker's health and metrics."),
  TOOLBUS_MCP_URL: httpUrl("http://127.0.0.1:8700/mcp")
    .optional()
    .describe(
      "Where `toolbus orchestrator` finds the bridge, with `/mcp`. The default is the local bridge. Of any other MCP " +
        "server, the agent uses only the tools.",
    ),
  TOOLBUS_ORCHESTRATOR_URL: httpUrl("http://127.0.0.1:8701")
    .optional()
    .describe("Where commands look for a running stack. The default is the local orchestrator."),
};

const access = {
  TOOLBUS_API_KEY: text.describe("The key that commands send to a running stack."),
  TOOLBUS_ALLOWED_HOSTS: list
    .default([])
    .describe("Other names for `Host` and `Origin`, and pages that get CORS, with commas."),
  TOOLBUS_OPEN: flag.describe("Allows keyless use on an address other than loopback."),
  TOOLBUS_REQUIRE_KEYS: flag.describe("Serves nobody without a key or a token, even before the first key is made."),
  TOOLBUS_OIDC_ISSUER: issuerUrl
    .optional()
    .describe("Accepts this issuer's tokens, and serves nobody without one or a key."),
  TOOLBUS_OIDC_AUDIENCE: text.describe(
    "What tokens must have in `aud`. Required with the issuer, and best the bridge's public address, with `/mcp`.",
  ),
  TOOLBUS_OIDC_CLIENT_ID: text.describe("The public client as which the console signs in."),
  TOOLBUS_OIDC_SCOPES: scopes
    .default(["tool:*", "assistant:*", "staff"])
    .describe("What the console and MCP clients ask the issuer for."),
};

const outside = {
  HTTP_PROXY: proxyUrl
    .optional()
    .describe(
      "An `http://`, `https://` or `socks5://` proxy, with `user:password@` if it needs one. Models, outside " +
        "services, the NATS download and a tool's `fetch` use it; a hosted server needs it passed with `--env`. " +
        "From a container, the host is `host.docker.internal`, and on Linux the proxy must listen on Docker's " +
        "bridge.",
    ),
  HTTPS_PROXY: proxyUrl
    .optional()
    .describe(
      "The same for `https` addresses, which otherwise use `HTTP_PROXY`. Both names work in lower case too, " +
        "which wins. For a proxy with its own certificate, set `NODE_EXTRA_CA_CERTS` in the environment.",
    ),
  NO_PROXY: z
    .string()
    .transform((value) => value.split(/[\s,]+/).filter(Boolean))
    .default([])
    .describe(
      "Exceptions: names, which cover their subdomains, `name:port`, addresses, ranges such as `10.0.0.0/8`, " +
        "or `*`. Loopback, NATS, the trace endpoint and Toolbus's own services never go through a proxy.",
    ),
  TOOLBUS_CONTACT: z
    .string()
    .regex(/^[!-~]{3,200}$/, "must be an e-mail or web address, in ASCII")
    .optional()
    .describe("Your e-mail or web address, for the User-Agent of requests to outside services."),
  TOOLBUS_SAMPLE: flag.describe("The same as `--sample`: built-in data instead of the network."),
};

const operation = {
  TOOLBUS_MEMORY_BUDGET: wholeNumber(16, 1_000_000)
    .optional()
    .describe(
      "The MiB that each service admits work for. The default is half of Node's heap limit or of the container's.",
    ),
  TOOLBUS_LOG_LEVEL: z
    .enum(["debug", "info", "warn", "error", "silent"], "must be debug, info, warn, error or silent")
    .optional()
    .describe(
      "`debug`, `info`, `warn`, `error` or `silent`. The default is `info` for services, and `warn` for " +
        "commands that end by themselves.",
    ),
  TOOLBUS_JAEGER_URL: httpUrl("http://localhost:16686")
    .optional()
    .describe("Jaeger's web address, for the links to traces that `ask` and the console show."),
  OTEL_EXPORTER_OTLP_ENDPOINT: httpUrl("http://localhost:4318")
    .optional()
    .describe(
      "An OTLP/HTTP endpoint. Without one, no span is exported. OpenTelemetry's variables for sampling, " +
        "batching, headers and resource attributes apply too, but not `OTEL_SERVICE_NAME`. A killed bridge or " +
        "worker loses its unsent spans: five seconds' worth, or `OTEL_BSP_SCHEDULE_DELAY`.",
    ),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: httpUrl("http://localhost:4318/v1/traces")
    .optional()
    .describe("The same with its whole path. It outranks the other."),
  OTEL_EXPORTER_OTLP_PROTOCOL: z
    .string()
    .default("http/json")
    .describe("Or `http/protobuf`, which Arize Phoenix needs. Any other, such as `grpc`, gets a warning and JSON."),
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: text.describe("The same. It outranks the other."),
  OTEL_TRACES_EXPORTER: text.describe("`none` turns exporting off."),
  OTEL_SDK_DISABLED: flag.describe("Turns exporting off."),
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: text.describe(
    "`SPAN_ONLY`, on the orchestrator and the workers, puts prompts, arguments, results and exceptions in " +
      "spans. What looks like a key, token or password becomes `[hidden]`, as do the values of variables " +
      "named with `KEY`, `TOKEN`, `SECRET`, `PASSWORD` or `CREDENTIALS`. A secret of another look is " +
      "recorded.",
  ),
};

/** The settings of every process, under the manual's headings. */
export const SETTING_GROUPS: Record<string, z.ZodRawShape> = {
  NATS: nats,
  Addresses: addresses,
  Access: access,
  "Outside services": outside,
  "Memory, logs and traces": operation,
};

const variablesSchema = z.object({ ...nats, ...addresses, ...access, ...outside, ...operation });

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
