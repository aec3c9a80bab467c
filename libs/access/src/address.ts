import type { IncomingHttpHeaders } from "node:http";
import { isIPv6 } from "node:net";
import { isLoopback, type Settings, UserError } from "@toolbus/runtime";
import { forbiddenAddress, type Refusal } from "./refusals.ts";

const AUTHORITY = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;
const SCHEME = /^([a-z][a-z\d+.-]*):\/\//i;
const EVERY_ADDRESS = ["0.0.0.0", "::"];
const DEFAULT_PORTS = new Map([
  ["http", 80],
  ["https", 443],
]);

export interface Address {
  scheme?: string;
  name: string;
  /** The scheme's own, where none is written. */
  port?: number;
}

/** The name in `name:port`, or nothing if the text is anything more than that. */
function nameOf(authority: string): string | undefined {
  return AUTHORITY.exec(authority)?.[1]?.toLowerCase();
}

/** The parts of `scheme://name:port`, of which only the name must be there. Nothing for any other text. */
export function addressOf(text: string): Address | undefined {
  const scheme = SCHEME.exec(text)?.[1]?.toLowerCase();
  const [, name, port] = AUTHORITY.exec(text.replace(SCHEME, "")) ?? [];
  if (name === undefined) return undefined;
  return { scheme, name: name.toLowerCase(), port: port ? Number(port) : DEFAULT_PORTS.get(scheme ?? "") };
}

/** A setting may also be a bare IPv6 address, or an origin as copied from a browser. */
export function addressInSetting(text: string): Address | undefined {
  return addressOf(isIPv6(text) ? `[${text}]` : text.replace(/\/$/, ""));
}

function nameInSetting(text: string): string | undefined {
  return addressInSetting(text)?.name;
}

/**
 * Keeps web pages out: another site's by its Origin, and one whose name was rebound to this address by its Host.
 * Throws a `UserError` for an allowed host that could never match.
 */
export function createAddressCheck(
  settings: Pick<Settings, "TOOLBUS_HOST" | "TOOLBUS_ALLOWED_HOSTS">,
): (headers: IncomingHttpHeaders) => Refusal | undefined {
  const names = new Set(settings.TOOLBUS_ALLOWED_HOSTS.map(nameInSetting));
  if (names.has(undefined)) {
    throw new UserError("TOOLBUS_ALLOWED_HOSTS must be names such as tools.example.com, with commas and no wildcards.");
  }
  if (!EVERY_ADDRESS.includes(settings.TOOLBUS_HOST)) names.add(nameInSetting(settings.TOOLBUS_HOST));

  function allows(authority: string): boolean {
    const name = nameOf(authority);
    return name !== undefined && (names.has(name) || isLoopback(name));
  }

  /** Nearly every request names the same one. */
  let lastAllowed: string | undefined;
  return ({ host = "", origin }) => {
    if (host !== lastAllowed && !allows(host)) return forbiddenAddress("Host");
    lastAllowed = host;
    if (origin === undefined || (SCHEME.test(origin) && allows(origin.replace(SCHEME, "")))) return undefined;
    return forbiddenAddress("Origin");
  };
}
