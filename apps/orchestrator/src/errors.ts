import { type Bus, StorageFullError } from "@toolbus/bus";
import { countRefusal, type Telemetry } from "@toolbus/runtime";
import type { ContentfulStatusCode } from "hono/utils/http-status";

/** Why a run cannot go on: a stable code, and a sentence for the user that names the cause and the fix. */
export class RunError extends Error {
  override name = "RunError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** @error key_revoked The run's key was revoked, so the run stopped at its next call. */
export const KEY_REVOKED = {
  code: "key_revoked",
  message: "The key that started this run has been revoked, so it was stopped.",
};

/** A refused request. It is answered as `{ error: { code, message } }`. */
export class ApiError extends Error {
  override name = "ApiError";
  readonly status: ContentfulStatusCode;
  readonly code: string;
  readonly headers?: Record<string, string>;

  constructor(refusal: Pick<ApiError, "status" | "code" | "message" | "headers">) {
    super(refusal.message);
    this.status = refusal.status;
    this.code = refusal.code;
    this.headers = refusal.headers;
  }
}

/** How the run of an accepted request has failed. It counts as a run, and not as a refusal. */
export class FailedRunError extends ApiError {}

export function invalidRequest(message: string): ApiError {
  return new ApiError({ status: 400, code: "invalid_request", message });
}

/** For a request that needs the bridge, where a `RunError` says that it is away. */
export function refuseAsUnavailable(error: unknown): never {
  throw error instanceof RunError ? new ApiError({ status: 503, code: error.code, message: error.message }) : error;
}

/** @error storage_full 503 with `Retry-After`. NATS or the queue of runs has no room, and nothing was started. */
function storageFull(error: StorageFullError): ApiError {
  const message = `${error.message} Nothing was started. Delete threads, give NATS more space, or try again later.`;
  return new ApiError({ status: 503, code: "storage_full", message, headers: { "retry-after": "30" } });
}

/**
 * Counts a refusal. Any other error is an outage or a bug, whose details go only to the log.
 * @error internal 500, or a failed run. The orchestrator's log has the cause.
 */
export function asApiError(error: unknown, { bus, telemetry }: { bus: Bus; telemetry: Telemetry }): ApiError {
  const known = error instanceof StorageFullError ? storageFull(error) : error;
  if (known instanceof ApiError) {
    if (!(known instanceof FailedRunError)) countRefusal(telemetry.metrics, known.code);
    return known;
  }
  telemetry.log.error({ err: error }, "A request failed.");
  const outage = bus.unready();
  if (outage) return new ApiError({ status: 503, code: "unavailable", message: outage });
  return new ApiError({ status: 500, code: "internal", message: "The orchestrator failed. Its log has the details." });
}

export const conflict = (code: string, message: string): ApiError => new ApiError({ status: 409, code, message });
