import { discover } from "@toolbus/access";
import { isLoopback, messageOf, type Settings } from "@toolbus/runtime";
import { examine, type Finding } from "./finding.ts";

/** The OIDC issuer, if one is set: its configuration and keys, and what a sign-in needs of it. */
export function checkIssuer({ TOOLBUS_OIDC_ISSUER: issuer }: Settings): Promise<Finding>[] {
  return issuer ? [examine("OIDC issuer", () => describeIssuer(issuer))] : [];
}

async function describeIssuer(issuer: string): Promise<string | { note: string }> {
  const { metadata, keySet } = await discover(issuer).catch((cause: unknown) => {
    throw new Error(`${messageOf(cause)} Check TOOLBUS_OIDC_ISSUER against the iss claim of a token.`, { cause });
  });
  const { protocol, hostname } = new URL(issuer);
  const warnings = [
    protocol === "http:" &&
      !isLoopback(hostname) &&
      "It is plain http, so whoever can alter that traffic can sign in as anyone.",
    !metadata.code_challenge_methods_supported?.includes("S256") &&
      "It does not announce PKCE with S256, so an MCP client may refuse to sign in.",
    !metadata.registration_endpoint &&
      !metadata.client_id_metadata_document_supported &&
      "Clients cannot register themselves, so each MCP client needs a client id from you.",
  ].filter(Boolean);
  const summary = `${issuer} publishes ${keySet.keys.length} ${keySet.keys.length === 1 ? "key" : "keys"}`;
  return warnings.length > 0 ? { note: `${summary}. ${warnings.join(" ")}` } : summary;
}
