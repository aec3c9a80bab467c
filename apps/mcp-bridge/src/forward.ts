import { ProtocolError, ProtocolErrorCode, type Result } from "@modelcontextprotocol/server";
import { errorOf, type FeatureRequest } from "@toolbus/bus";
import { ATTR, failSpan, type Span } from "@toolbus/runtime";
import type { Bridge } from "./bridge.ts";
import { inSpan, type McpRequest, optionsOf, protocolErrorIn } from "./request.ts";
import { wellFormed } from "./well-formed.ts";

/** The failures that are the request's own fault. */
const INVALID = ["not_found", "invalid_arguments", "forbidden"];
const MAX_TARGET_LENGTH = 200;

/** Sends a request for a prompt, a resource or a completion over the bus, in a span. Every failure is a `ProtocolError`. */
export function forward(
  { bus, states, telemetry }: Bridge,
  request: McpRequest<Record<string, unknown>>,
  signal: AbortSignal,
): Promise<Result> {
  const { _meta: meta, cursor: _cursor, ...params } = request.params;
  const worker = meta?.["toolbus/worker"];

  async function send(span: Span): Promise<Result> {
    const requestState = request.requestState === undefined ? undefined : await states.open(request);
    const options = {
      ...optionsOf(request),
      signal,
      requestState,
      worker: typeof worker === "string" ? worker : undefined,
    };
    // The cast: the SDK has held the request to its method's schema.
    const answer = await bus.forward({ method: request.method, params } as FeatureRequest, options);
    if (answer.resultType === "input_required") return states.seal(request, answer);
    const failure = errorOf(answer);
    if (!failure) {
      const result = wellFormed(answer.structuredContent ?? {});
      return answer._meta ? { ...result, _meta: { ...Object(result._meta), ...answer._meta } } : result;
    }
    failSpan(span, failure.code);
    const { InvalidParams, InternalError } = ProtocolErrorCode;
    const code = INVALID.includes(failure.code) ? InvalidParams : InternalError;
    const data = { ...failure.details, code: failure.code };
    throw protocolErrorIn(answer, request) ?? new ProtocolError(code, wellFormed(failure.message), wellFormed(data));
  }

  const prompt = typeof params.name === "string" ? params.name.slice(0, MAX_TARGET_LENGTH) : undefined;
  // A URI may hold what a user typed.
  const uri = typeof params.uri === "string" ? telemetry.content?.text(params.uri) : undefined;
  return inSpan(telemetry, request, prompt, { [ATTR.promptName]: prompt, [ATTR.resourceUri]: uri }, send);
}
