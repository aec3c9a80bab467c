import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, type JWK, SignJWT } from "jose";
import type { Configuration, Provider } from "oidc-provider";

const CLIENT_ID = "console";
const HOUR_SECONDS = 3600;
const FORM = `<!doctype html><html lang="en"><title>Issuer</title><link rel="icon" href="data:,">
<form method="post"><label>User <input name="user"></label><button>Continue</button> <button name="deny">Deny</button></form>`;

export interface Person {
  /** With spaces. At a sign-in they are granted those of these that the client asks for. */
  scope?: string;
  /** More claims for their access tokens, such as `customer`. */
  claims?: Record<string, unknown>;
  lifetimeSeconds?: number;
}

export interface IssuerOptions {
  audience?: string;
  /** What follows the port in its name, such as `/realms/shop` or `/`. */
  path?: string;
  /** Who can sign in, by `sub`. */
  people?: Record<string, Person>;
}

export interface TestIssuer {
  url: string;
  /** The settings with which a stack trusts it, and its console signs in from any port of 127.0.0.1. */
  variables: Record<"TOOLBUS_OIDC_ISSUER" | "TOOLBUS_OIDC_AUDIENCE" | "TOOLBUS_OIDC_CLIENT_ID", string>;
  /** The path of each request so far. */
  requests: string[];
  /** An access token as the provider makes it, without a sign-in. */
  token(person: Person & { sub: string }): Promise<string>;
  /** Signs claims that the provider never would. `iss`, `aud` and `exp` are right unless they are given. */
  sign(claims: Record<string, unknown>): Promise<string>;
  /** Does what a browser does at an authorization address, and returns the address that it is sent back to. */
  authorize(address: URL, sub: string): Promise<URL>;
  /** Signs with a new key from now on. It forgets its sessions and registered clients. */
  rotate(options?: { withdrawOld?: boolean }): Promise<void>;
  /** Starts it again after `close`, on the same port and with the same keys. */
  start(): Promise<void>;
  close(): Promise<void>;
}

async function newKey(): Promise<JWK> {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  return { ...(await exportJWK(privateKey)), kid: randomUUID(), alg: "RS256" };
}

function configurationOf(keys: JWK[], people: Record<string, Person>, base: string): Configuration {
  const scope = Object.values(people).flatMap((person) => person.scope?.split(" ") ?? []);
  return {
    jwks: { keys },
    cookies: { keys: ["test"] },
    scopes: ["openid", "offline_access", "tool:*", "assistant:*", "staff", ...scope],
    clients: [
      {
        client_id: CLIENT_ID,
        // Only a native client may come back to any port.
        application_type: "native",
        redirect_uris: ["http://127.0.0.1/"],
        token_endpoint_auth_method: "none",
        grant_types: ["authorization_code", "refresh_token"],
      },
    ],
    clientBasedCORS: () => true,
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    extraTokenClaims: (_context, token) => token.extra ?? people["accountId" in token ? token.accountId : ""]?.claims,
    issueRefreshToken: (_context, client) => client.grantTypeAllowed("refresh_token"),
    interactions: { url: (_context, { uid }) => `${base}/interaction/${uid}` },
    ttl: {
      ...Object.fromEntries(
        ["Grant", "IdToken", "Interaction", "RefreshToken", "Session"].map((kind) => [kind, HOUR_SECONDS]),
      ),
      AccessToken: (_context, { accountId }) => people[accountId]?.lifetimeSeconds ?? HOUR_SECONDS,
    },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_context, audience) => ({ audience, scope: scope.join(" "), accessTokenFormat: "jwt" }),
      },
    },
  };
}

/** Asks who it is, and then consents for them to what they are entitled to. */
async function interact(
  provider: Provider,
  people: Record<string, Person>,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { prompt, params, session } = await provider.interactionDetails(request, response);
  if (prompt.name === "login") {
    if (request.method === "GET") return void response.writeHead(200, { "content-type": "text/html" }).end(FORM);
    const form = new URLSearchParams(await text(request));
    const result = form.has("deny") ? { error: "access_denied" } : { login: { accountId: String(form.get("user")) } };
    return provider.interactionFinished(request, response, result);
  }
  const grant = new provider.Grant({ accountId: session?.accountId, clientId: String(params.client_id) });
  const asked = String(params.scope).split(" ");
  const entitled = people[session?.accountId ?? ""]?.scope?.split(" ") ?? [];
  const resource = String(params.resource);
  grant.addOIDCScope(asked);
  grant.addResourceScope(resource, entitled);
  grant.rejectResourceScope(
    resource,
    asked.filter((scope) => !entitled.includes(scope)),
  );
  return provider.interactionFinished(request, response, { consent: { grantId: await grant.save() } });
}

async function authorize(address: URL, sub: string): Promise<URL> {
  const cookies = new Map<string, string>();
  let [next, body]: [URL, URLSearchParams?] = [address];
  while (next.origin === address.origin) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(next, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const [pair = ""] of response.headers.getSetCookie().map((cookie) => cookie.split(";")))
      cookies.set(pair.slice(0, pair.indexOf("=")), pair);
    if (response.status >= 400) throw new Error(`The issuer refused the sign-in: ${await response.text()}`);
    [next, body] = response.ok
      ? [next, new URLSearchParams({ user: sub })]
      : [new URL(response.headers.get("location") ?? "", next)];
  }
  return next;
}

/** A real `oidc-provider` on a free loopback port, with dynamic registration, PKCE and resource indicators. */
export async function startIssuer(options: IssuerOptions = {}): Promise<TestIssuer> {
  const { audience = "https://toolbus.test", path = "", people = {} } = options;
  // Late, since every test imports this kit and few need an issuer.
  const oidc = await import("oidc-provider");
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  // A TCP server's address is never a pipe's name.
  const { port } = server.address() as AddressInfo;
  const [url, base] = [`http://127.0.0.1:${port}${path}`, path.replace(/\/$/, "")];
  const requests: string[] = [];
  let keys: [JWK, ...JWK[]] = [await newKey()];
  let provider = new oidc.Provider(url, configurationOf(keys, people, base));

  server.on("request", (request, response) => {
    const { url: originalUrl = "" } = request;
    requests.push(originalUrl.replace(/\?.*/, ""));
    if (!originalUrl.startsWith(`${base}/`)) return void response.writeHead(404).end();
    // As Express mounts it under a path.
    Object.assign(request, { originalUrl, url: originalUrl.slice(base.length) });
    if (request.url?.startsWith("/interaction/")) void interact(provider, people, request, response);
    else void provider.callback()(request, response);
  });

  return {
    url,
    variables: { TOOLBUS_OIDC_ISSUER: url, TOOLBUS_OIDC_AUDIENCE: audience, TOOLBUS_OIDC_CLIENT_ID: CLIENT_ID },
    requests,
    authorize,
    async token({ sub, scope = "", claims = {}, lifetimeSeconds = HOUR_SECONDS }) {
      const client = await provider.Client.find(CLIENT_ID);
      if (!client) throw new Error("The issuer has lost its client.");
      const resourceServer = new provider.ResourceServer(audience, { audience, scope, accessTokenFormat: "jwt" });
      const grant = { accountId: sub, grantId: randomUUID(), gty: "authorization_code" };
      const token = new provider.AccessToken({ ...grant, client, scope, resourceServer, expiresIn: lifetimeSeconds });
      return Object.assign(token, { extra: claims }).save();
    },
    sign: (claims) =>
      new SignJWT({ iss: url, aud: audience, exp: Math.floor(Date.now() / 1000) + HOUR_SECONDS, ...claims })
        .setProtectedHeader({ alg: "RS256", kid: keys[0].kid })
        .sign({ ...keys[0] }),
    async rotate({ withdrawOld = false } = {}) {
      keys = [await newKey(), ...(withdrawOld ? [] : keys)];
      provider = new oidc.Provider(url, configurationOf(keys, people, base));
    },
    async start() {
      await once(server.listen(port, "127.0.0.1"), "listening");
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
