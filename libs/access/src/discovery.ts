import { codeOf, messageOf, printable } from "@toolbus/runtime";
import type { JSONWebKeySet } from "jose";
import { z } from "zod";

const TIMEOUT_MS = 5000;
const MAX_DOCUMENT_BYTES = 2 ** 20;
const MAX_QUOTED_LENGTH = 200;

const address = z.url({ protocol: /^https?$/ });

const metadataSchema = z.object({
  issuer: z.string(),
  jwks_uri: address,
  token_endpoint: address.optional(),
  registration_endpoint: z.string().optional(),
  client_id_metadata_document_supported: z.boolean().optional(),
  code_challenge_methods_supported: z.array(z.string()).optional(),
});

const keySetSchema = z.object({ keys: z.array(z.looseObject({ kty: z.string() })).min(1) });

export type IssuerMetadata = z.infer<typeof metadataSchema>;

/** Some issuers end their name with a slash, and people copy it either way. */
export const withoutSlash = (issuer: string): string => issuer.replace(/\/$/, "");

async function readJson({ body }: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    if ((bytes += chunk.length) > MAX_DOCUMENT_BYTES) throw new Error("it is over 1 MiB");
    chunks.push(chunk);
  }
  return JSON.parse(Buffer.concat(chunks).toString());
}

async function fetchDocument<T>(url: string, schema: z.ZodType<T>, what: string, signal: AbortSignal): Promise<T> {
  const response = await fetch(url, { redirect: "manual", signal }).catch((cause: unknown) => {
    throw new Error(`${url} cannot be reached (${codeOf(cause) ?? "no answer"}).`, { cause });
  });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`${url} answered HTTP ${response.status}.`);
  }
  try {
    return schema.parse(await readJson(response));
  } catch (cause) {
    const why = cause instanceof SyntaxError ? "it is not JSON" : messageOf(cause).slice(0, MAX_QUOTED_LENGTH);
    throw new Error(`${url} is not ${what}: ${why}.`, { cause });
  }
}

/** OpenID Connect Discovery. Throws an error that names the address at fault, and the cause. */
export async function discover(issuer: string): Promise<{ metadata: IssuerMetadata; keySet: JSONWebKeySet }> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const url = `${withoutSlash(issuer)}/.well-known/openid-configuration`;
  const metadata = await fetchDocument(url, metadataSchema, "an issuer's configuration", signal);
  if (withoutSlash(metadata.issuer) !== withoutSlash(issuer)) {
    const name = printable(metadata.issuer).slice(0, MAX_QUOTED_LENGTH);
    throw new Error(`The issuer calls itself ${name}, so TOOLBUS_OIDC_ISSUER must be that.`);
  }
  const keys = new URL(metadata.jwks_uri);
  if (issuer.startsWith("https:") && keys.protocol !== "https:")
    throw new Error(`The issuer's keys are at ${keys.href}, which is not https.`);
  return { metadata, keySet: await fetchDocument(keys.href, keySetSchema, "a set of keys", signal) };
}
