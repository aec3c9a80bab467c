import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type Stack, type StackOptions, startStack } from "@toolbus/testing";
import { createMachine, type Machine } from "@toolbus/testkit";
import { onTestFinished } from "vitest";

export const ROOT: string = fileURLToPath(new URL("../../..", import.meta.url));

export const VIENNA = "幫我依今天天氣推薦維也納景點";

/** Closes `resource` when the test ends. */
export function using<T extends { close(): Promise<void> }>(resource: T): T {
  onTestFinished(() => resource.close());
  return resource;
}

export function newMachine(variables?: Record<string, string>): Machine {
  return using(createMachine(variables));
}

/** The options that start the public kit in a machine's folder, on the tests' NATS and with no way to the outside. */
export function onMachine({ folder, variables }: Machine, env: StackOptions["env"] = {}): StackOptions {
  const left = { OPENAI_BASE_URL: undefined, TOOLBUS_DATA_DIR: undefined, TOOLBUS_LOG_LEVEL: undefined };
  return { project: folder, env: { ...variables, ...left, ...env } };
}

/** A stack in a new folder with these files. Without a toolbus.yaml among them, it runs the examples. */
export async function newStack(files: Record<string, string> = {}, env?: StackOptions["env"]): Promise<Stack> {
  const machine = newMachine();
  for (const [name, content] of Object.entries(files)) machine.write(name, content);
  return using(await startStack(onMachine(machine, env)));
}

/** The official client, connected to a bridge's address or through a transport. */
export async function connectClient(to: string | Transport): Promise<Client> {
  const client = new Client({ name: "test", version: "1.0.0" });
  await client.connect(typeof to === "string" ? new StreamableHTTPClientTransport(new URL(to)) : to);
  return using(client);
}

/** A travel guide with one sight. */
export function guidePage(heading: string, sight: string): string {
  const listing = `<bdi class="vcard"><span class="listing-name">${sight}</span></bdi>`;
  return `<div class="mw-heading"><h2 id="${heading}">${heading}</h2></div><ul><li>${listing}</li></ul>`;
}
