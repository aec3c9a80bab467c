export { type Bucket, inBatches } from "./store/bucket.ts";
export { type Bus, connectBus, type ServiceContext } from "./bus.ts";
export { UnknownToolError } from "./client/call.ts";
export { type Catalogue, isRival, type Listing, type WorkerIdentity } from "./client/catalogue.ts";
export type { CallOptions, StartedCall } from "./client/call.ts";
export type { FeatureRequest } from "./client/forward.ts";
export type { Follower, NoticeListener } from "./client/notices.ts";
export { workerViews } from "./client/worker-views.ts";
export { cannotAsk, type InputRequest, inputRequired, type Questions, questionsIn, refusalIn } from "./questions.ts";
export { type CloudEvent, createEvent, type EventDraft, eventSchema, personKey } from "./event.ts";
export { isOffered, isStaffTool, mayAsk, mayCall, mayGetPrompt, mayRead } from "./reach.ts";
export { MAX_URI_LENGTH } from "./uris.ts";
export type { Invocation, RelayedTool } from "./worker/endpoint.ts";
export type { Features } from "./worker/features.ts";
export { serveModule } from "./worker/module.ts";
export type { Clock } from "./store/clock.ts";
export type { EventStream, Person } from "./store/events.ts";
export { StorageFullError } from "./store/storage.ts";
export type { Journal } from "./store/journal.ts";
export type { Delivery, Queue } from "./store/queue.ts";
export {
  ABANDONED_TOPIC,
  callerSchema,
  capabilitiesSchema,
  DEFAULT_TIMEOUT_MS,
  type Definition,
  isRepeatable,
  type LogMessage,
  logSchema,
  MAX_PAYLOAD_BYTES,
  onlyLists,
  progressSchema,
  promptSchema,
  resourceSchema,
  SAMPLE_LANE,
  SESSION_ENDED_TOPIC,
  sessionOf,
  templateSchema,
  threadSession,
  TOOL_NAME,
} from "./protocol.ts";
export { errorOf, failure, structured, ToolError, type ToolResult, textOf } from "./result.ts";
export {
  type Caller,
  type ClientCapabilities,
  defineTool,
  defineWorker,
  type Tool,
  type ToolContext,
  type WorkerModule,
} from "./tool.ts";
export { failRunningCall } from "./worker/job.ts";
export type { Worker, WorkerOptions } from "./worker/worker.ts";
export type { Check, Command, CommandContext, CustomerData, Manifest } from "./worker/manifest.ts";
