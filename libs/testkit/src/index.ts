export {
  type FakeHandler,
  type FakeReply,
  type FakeRequest,
  type FakeServer,
  type SpanReceiver,
  startFakeServer,
  startSpanReceiver,
} from "@toolbus/testing";
export { AWKWARD_SCHEMAS } from "./awkward-schemas.ts";
export { installOnce, runProgram } from "./install.ts";
export { type IssuerOptions, type Person, startIssuer, type TestIssuer } from "./issuer.ts";
export { type Inspector, inspect } from "./jetstream.ts";
export { type Link, startLink } from "./link.ts";
export { startNats, type TestNats } from "./nats.ts";
export { installNats } from "./nats-binary.ts";
export { startNatsCluster, type TestCluster } from "./nats-cluster.ts";
export { freePorts } from "./ports.ts";
export { installPython } from "./python.ts";
export { TEST_VARIABLES, testService } from "./service.ts";
export { hasSharedData, readShared, sharedPath } from "./shared-data.ts";
export { createMachine, type Machine, TOOLBUS } from "./toolbus.ts";
