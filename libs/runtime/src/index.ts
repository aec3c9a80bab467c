export { ATTR } from "./attributes.ts";
export { DRAIN_TIMEOUT_MS } from "./connections.ts";
export { addDays, DAY_MS, type Day, dayAt, isWeekend } from "./dates.ts";
export { digestOf } from "./digest.ts";
export { codeOf, messageOf, UserError, whyUnreadable } from "./errors.ts";
export { type HttpService, isLoopback, localUrl, pathOf, sendJson, serveHttp } from "./http.ts";
export { LongInteger, parseJson } from "./json.ts";
export { type JsonBody, NO_ROOM, readJsonBody } from "./json-body.ts";
export { hasHan, type Language, languageOf, scriptOf } from "./language.ts";
export { readLines } from "./lines.ts";
export type { Logger } from "./log.ts";
export { headerValue, MODERN_VERSION, paramHeaders } from "./mcp-headers.ts";
export { COPIES, createBudget, type MemoryBudget, type Reservation } from "./memory.ts";
export { counterOf, countRefusal, exposeGauge } from "./metrics.ts";
export { configureNetwork } from "./network.ts";
export { printable } from "./printable.ts";
export { readSettings, type Settings, type SettingsSchema, settingNames } from "./settings.ts";
export {
  activeSpan,
  activeTrace,
  type Attributes,
  errorTypeOf,
  failSpan,
  failureOf,
  readTrace,
  serverAttributes,
  type Span,
  type TraceCarrier,
  traceparentOf,
  unsampledTrace,
} from "./spans.ts";
export { sendsProtobuf, type SpanOptions, startTelemetry, type Telemetry, tracesUrl } from "./telemetry.ts";
export { VERSION } from "./version.ts";
export { within } from "./within.ts";
