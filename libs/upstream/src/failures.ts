import { ToolError } from "@toolbus/bus";
import { codeOf } from "@toolbus/runtime";
import { z } from "zod";

/** What a failure says about a service, so that its reader knows what to change. */
export interface Service {
  name: string;
  urlSetting: string;
  keySetting?: string;
  /** For all replicas together. They share it, and any pause, by the service's `name`. */
  ratePerMinute: number;
  /** The settings that raise that rate. */
  rateSettings?: string[];
  /** An unset setting for which the service would raise its own limit. */
  allowanceSetting?: string;
}

/** A failure that another try may not meet. */
export class TransientError extends ToolError {
  /** How long the service asked to be left alone. */
  readonly waitMs: number | undefined;

  constructor(code: string, message: string, waitMs?: number) {
    super(code, message, waitMs === undefined ? {} : { details: { retryAfterMs: waitMs } });
    this.waitMs = waitMs;
  }
}

/** After a 429 or 503 without `Retry-After`. It is the longest pause that a service in use asks for then. */
const OVERLOAD_WAIT_MS = 5000;

/**
 * One wrong header must not stop the whole fleet for days.
 * @limit How long `Retry-After` on an outside service's 429 or 503 pauses every replica. Without that header the pause
 * is 5 seconds.
 */
export const MAX_PAUSE_MS = 60 * 60 * 1000;

function retryAfterMs(headers: Headers): number {
  const value = headers.get("retry-after") ?? "";
  const waitMs = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isFinite(waitMs) ? Math.min(Math.max(0, waitMs), MAX_PAUSE_MS) : OVERLOAD_WAIT_MS;
}

/**
 * Never quotes the body, which can repeat the request and its key.
 * @error upstream_bad_key An outside service refused its key.
 * @error upstream_quota That key's quota is spent, or its plan does not cover the request.
 * @error upstream_rate_limited An outside service limits requests, or Toolbus's own budget for it has no turn at least
 * a second before the deadline. `retryAfterMs` is the wait.
 * @error upstream_unavailable An outside service answered 5xx.
 * @error upstream_refused An outside service refused the request for another reason.
 */
export function refusal(
  { name, urlSetting, keySetting, allowanceSetting }: Service,
  { status, headers }: Response,
  body: string,
): ToolError {
  // Some services report an unknown key as a 400.
  if (keySetting && (status === 401 || (status === 400 && /\bAPI key\b/i.test(body)))) {
    return new ToolError("upstream_bad_key", `${name} refused the key. Correct ${keySetting}, or unset it.`);
  }
  // Others report a spent quota as a 503.
  if (keySetting && (status === 403 || (status === 503 && /number of requests/i.test(body)))) {
    return new ToolError(
      "upstream_quota",
      `${name} says that the key's quota is spent or its plan does not cover this request (HTTP ${status}). Check the plan, or unset ${keySetting}.`,
    );
  }
  if (status === 429 || status === 503) {
    const waitMs = retryAfterMs(headers);
    const [code, cause] =
      status === 429 ? ["upstream_rate_limited", "is limiting requests"] : ["upstream_unavailable", "is overloaded"];
    const fix = status === 429 && allowanceSetting ? ` It allows more when ${allowanceSetting} is set.` : "";
    return new TransientError(
      code,
      `${name} ${cause} (HTTP ${status}). Try again in ${Math.max(1, Math.ceil(waitMs / 1000))} s or later.${fix}`,
      waitMs,
    );
  }
  if (status >= 500)
    return new TransientError("upstream_unavailable", `${name} is failing (HTTP ${status}). Try again later.`);
  return new ToolError(
    "upstream_refused",
    `${name} refused the request (HTTP ${status}). Check ${urlSetting} and any proxy on the way.`,
  );
}

/** The status with which a proxy refused, which undici gives only in words. */
function proxyStatus(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return /^Proxy .*\((\d{3})\)/.exec(error.message)?.[1] ?? proxyStatus(error.cause);
}

/** @error upstream_unreachable No connection to an outside service, or a proxy refused it. */
export function unreachable({ name, urlSetting }: Service, url: URL, error: unknown): ToolError {
  const status = proxyStatus(error);
  if (status) {
    const what = status === "407" ? "the user name and password in " : "";
    const message = `The proxy did not pass on a request to ${url.host} (HTTP ${status}). Check ${what}HTTPS_PROXY or HTTP_PROXY.`;
    return new (Number(status) >= 500 ? TransientError : ToolError)("upstream_unreachable", message);
  }
  return new TransientError(
    "upstream_unreachable",
    `${name} cannot be reached at ${url.host} (${codeOf(error) ?? "no connection"}). Check the network, any proxy and ${urlSetting}, or use --sample to try Toolbus offline.`,
  );
}

function seconds(ms: number): number {
  return Math.max(0, Math.round(ms / 100) / 10);
}

/** @error upstream_timeout An outside service did not answer in time. */
export function tooSlow({ name }: Service, timeoutMs: number): ToolError {
  return new ToolError(
    "upstream_timeout",
    `${name} did not answer within ${seconds(timeoutMs)} s. Check the network or try again later, or use --sample to try Toolbus offline.`,
  );
}

/** @error upstream_bad_reply An outside service's reply is too large, or not of its form. */
export function unreadable({ name, urlSetting }: Service, what: string): ToolError {
  return new ToolError(
    "upstream_bad_reply",
    `${name} sent a reply that ${what}. Check that ${urlSetting} points at the service and that no proxy answers in its place.`,
  );
}

export function outOfTime({ name }: Service, leftMs: number): ToolError {
  return new ToolError(
    "upstream_timeout",
    `The call's deadline left only ${seconds(leftMs)} s for a request to ${name}. Try again, or allow more time.`,
  );
}

export function paused({ name }: Service, waitMs: number): ToolError {
  return new ToolError(
    "upstream_rate_limited",
    `${name} asked for a pause, and may not be asked again yet. Try again in ${Math.ceil(waitMs / 1000)} s or later.`,
    { details: { retryAfterMs: Math.ceil(waitMs) } },
  );
}

const shortfallSchema = z.object({ retryAfterMs: z.number(), settings: z.array(z.string()) });

/** When our own budget has a turn again, and the settings that raise it. */
export type Shortfall = z.infer<typeof shortfallSchema>;

/** Nothing unless it was our own budget that failed the request. */
export function shortfallOf(error: unknown): Shortfall | undefined {
  return error instanceof ToolError ? shortfallSchema.safeParse(error.details).data : undefined;
}

function budgetFailure({ name, ratePerMinute, rateSettings = [] }: Service, what: string, waitMs: number): ToolError {
  const when = waitMs > 0 ? ` in ${Math.ceil(waitMs / 1000)} s` : "";
  const fix = rateSettings.length > 0 ? ` To allow more, set ${rateSettings.join(" and ")}.` : "";
  const details: Shortfall = { retryAfterMs: Math.max(0, Math.ceil(waitMs)), settings: rateSettings };
  return new ToolError(
    "upstream_rate_limited",
    `Toolbus's own request budget for ${name}, a rate limit of ${ratePerMinute} a minute, ${what}. Try again${when}.${fix}`,
    { details },
  );
}

export function overBudget(service: Service, waitMs: number): ToolError {
  return budgetFailure(service, "is spent, and has no turn early enough for this call", waitMs);
}

export function lateTurn(service: Service, leftMs: number): ToolError {
  return budgetFailure(service, `gave this request its turn only ${seconds(leftMs)} s before the call's deadline`, 0);
}
