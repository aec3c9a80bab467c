import { type Grant, type Keys, openKeys } from "@toolbus/access";
import type { Bus } from "@toolbus/bus";
import { overreachOf } from "../customer-keys.ts";
import { joinStorage } from "../operator.ts";
import { report, type Session } from "../session.ts";

async function joinKeys(session: Session, usage: string): Promise<{ keys: Keys; bus: Bus; where: string }> {
  const { bus, where } = await joinStorage(session, `mcp-bridge toolbus keys ${usage}`);
  return { keys: await openKeys(bus), bus, where };
}

function limitsOf(grant: Grant): string {
  const { tools, prompts, resources, assistants, perMinute, dailyTokens, customer, forUsers, staff } = grant;
  const rate = perMinute ? `${perMinute}/min` : "unlimited";
  const more = Object.entries({ prompts, resources, assistants }).map(([kind, list]) =>
    list ? `  ${kind}: ${list.join(",")}` : "",
  );
  const usual = `tools: ${tools?.join(",") ?? "all"}${more.join("")}  rate: ${rate}  customer: ${customer ?? "any"}`;
  return [usual, dailyTokens && `tokens: ${dailyTokens}/day`, forUsers && "for users", staff && "staff"]
    .filter(Boolean)
    .join("  ");
}

export async function createKey(session: Session, grant: Grant): Promise<void> {
  const { keys, bus, where } = await joinKeys(session, "create NAME");
  const isFirst = !(await keys.read());
  process.stdout.write(`${await keys.create(grant)}\n`);
  report(`Created the key ${grant.name} in ${where}. It cannot be shown again.\n${limitsOf(grant)}`);
  if (isFirst) report("From now on the bridge and the orchestrator need a key: Authorization: Bearer KEY.");
  const warning = (grant.customer ?? grant.forUsers) && overreachOf(grant, await bus.catalogue());
  if (warning) report(`Warning: ${warning}`);
}

export async function listKeys(session: Session, { json }: { json?: boolean }): Promise<void> {
  const { keys, where } = await joinKeys(session, "list");
  const ring = await keys.read();
  const shown = ring?.keys.map(({ hash: _hash, ...key }) => key) ?? [];
  const width = Math.max(0, ...shown.map(({ name }) => name.length));
  const lines = shown.map((key) => `${key.name.padEnd(width)}  ${key.createdAt.slice(0, 10)}  ${limitsOf(key)}\n`);
  process.stdout.write(json ? `${JSON.stringify(shown)}\n` : lines.join(""));
  const { TOOLBUS_REQUIRE_KEYS: required, TOOLBUS_OIDC_ISSUER: issuer } = session.settings;
  if (!ring) report(`No key was ever created in ${where}${required || issuer ? "" : ", so none is needed"}.`);
  else if (shown.length === 0) report(`Every key in ${where} has been revoked. Keys are still required.`);
}

export async function revokeKey(session: Session, name: string): Promise<void> {
  const { keys, where } = await joinKeys(session, "revoke NAME");
  await keys.revoke(name);
  process.stdout.write(`Revoked the key ${name} in ${where}.\n`);
}
