import { randomBytes } from "node:crypto";
import { messageOf } from "@toolbus/runtime/errors";

/** The one that Compose names. */
const IMAGE = "nats:2.15.3-alpine";
const PORT = 4222;
const OTHERWISE = 'or leave out nats: "testcontainers" to use a private NATS';

export interface NatsContainer {
  id: string;
  url: string;
  close(): Promise<unknown>;
}

/** Testcontainers is the user's own install, so it is loaded only here. */
export async function startNatsContainer(timeoutMs: number): Promise<NatsContainer> {
  const { GenericContainer, Wait } = await import("testcontainers").catch((cause: unknown) => {
    const fix = `Run \`npm install --save-dev testcontainers\`, ${OTHERWISE}`;
    throw new Error(`Cannot load testcontainers. ${fix}. ${messageOf(cause)}`, { cause });
  });
  // Docker publishes the port on every interface.
  const password = `p${randomBytes(16).toString("hex")}`;
  const container = await new GenericContainer(IMAGE)
    .withCommand(["--jetstream", "--user", "toolbus", "--pass", password])
    .withExposedPorts(PORT)
    .withWaitStrategy(Wait.forLogMessage("Server is ready"))
    .withStartupTimeout(timeoutMs)
    .start()
    .catch((cause: unknown) => {
      throw new Error(`Cannot run ${IMAGE}. Check that Docker is running, ${OTHERWISE}. ${messageOf(cause)}`, {
        cause,
      });
    });
  return {
    id: container.getId(),
    url: `nats://toolbus:${password}@${container.getHost()}:${container.getMappedPort(PORT)}`,
    close: () => container.stop(),
  };
}
