// For Toolbus's own tests. The package publishes only stack.ts, as `toolbus/testing`.
export type { Stack, StackOptions } from "./api.d.ts";
export { addressesOf, built, follow, type Outcome, type Running } from "./binary.ts";
export { type FakeHandler, type FakeReply, type FakeRequest, type FakeServer, startFakeServer } from "./fake-server.ts";
export { type SpanReceiver, startSpanReceiver } from "./span-receiver.ts";
export { startStack } from "./stack.ts";
