import { signal } from "@preact/signals";
import { LongInteger, mapLeaves, parseJson, writesLongIntegers } from "@toolbus/runtime/json";
import type { Failure } from "./explanation.tsx";
import { renewToken } from "./oidc.ts";
import { apiKey, signOut, type SignOutReason } from "./session.ts";

export interface Info {
  version: string;
  /** The usual assistant's. */
  model: string;
  sample: boolean;
  keysRequired: boolean;
  assistants: string[];
  /** False in a project, whose tools and assistants are its own whatever they are called. */
  examples: boolean;
}

export const info = signal<Info>({
  version: "",
  model: "",
  sample: false,
  keysRequired: false,
  assistants: [],
  examples: false,
});

/** `status` is 0 when the server could not be reached. */
export class ApiFailure extends Error {
  override name = "ApiFailure";
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** Anything that a request threw, or a run's error. What has no code of its own was a timeout or a broken reply. */
export function failureOf(error: unknown): Failure {
  const { code, message }: Record<string, unknown> = Object(error);
  return typeof code === "string" ? { code, message: String(message) } : { code: "unreachable", message: "" };
}

interface RequestOptions {
  method?: string;
  body?: unknown;
  signal?: AbortSignal;
  /** A key to try, in place of the one in use. */
  key?: string;
}

function refuseLongInteger(leaf: unknown): void {
  if (!(leaf instanceof LongInteger)) return;
  const message = `This browser cannot send every digit of ${leaf.toString()}. Use a newer one, or the command line.`;
  throw new ApiFailure(400, "invalid_request", message);
}

async function send(path: string, key: string, { method, body, signal: abort }: RequestOptions): Promise<Response> {
  if (!writesLongIntegers()) mapLeaves({ body }, refuseLongInteger);
  const headers = {
    ...(key && { authorization: `Bearer ${key}` }),
    ...(body !== undefined && { "content-type": "application/json" }),
  };
  // Relative, so that the page also works behind a proxy's prefix.
  const response = await fetch(`.${path}`, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers,
    body: body === undefined ? undefined : JSON.stringify(body),
    signal: abort,
  }).catch(() => {
    abort?.throwIfAborted();
    throw new ApiFailure(0, "unreachable", "");
  });
  if (response.ok) return response;
  const said: { error?: Partial<Failure> } | null = await response.json().catch(() => null);
  const { code = "http_error", message = `HTTP ${response.status}` } = said?.error ?? {};
  throw new ApiFailure(response.status, code, message);
}

const SIGN_OUT_REASONS: Record<string, SignOutReason> = {
  invalid_key: "keyRefused",
  missing_key: "keysTurnedOn",
  invalid_token: "signInExpired",
};

function issuerIsAway(): never {
  throw new ApiFailure(503, "issuer_unavailable", "Your sign-in cannot be renewed now. Try again shortly.");
}

/**
 * Throws an `ApiFailure` for anything but success, or the signal's reason. An expired token is renewed if it can be.
 * Otherwise a refused key or token signs the user out.
 */
export async function request(path: string, options: RequestOptions = {}): Promise<Response> {
  if (options.key !== undefined) return send(path, options.key, options);
  const key = apiKey.peek();
  try {
    return await send(path, key, options).catch(async (error: unknown) => {
      if (failureOf(error).code !== "invalid_token" || !(await renewToken(key).catch(issuerIsAway))) throw error;
      return send(path, apiKey.peek(), options);
    });
  } catch (error) {
    const reason = SIGN_OUT_REASONS[failureOf(error).code];
    if (reason) signOut(reason);
    throw error;
  }
}

/** The reply is trusted to be a `T`, since the server that sent this page describes it. */
export async function getJson<T>(path: string, options?: RequestOptions): Promise<T> {
  return parseJson(await (await request(path, options)).text()) as T;
}
