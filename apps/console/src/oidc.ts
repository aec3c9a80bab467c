// Signs in at the company's issuer as a public client: the authorization code flow, with PKCE.
import * as oauth from "oauth4webapi";
import { preference } from "./preference.ts";
import { apiKey, inThisTab, mustAskWho } from "./session.ts";

const TIMEOUT_MS = 15_000;

/** As the orchestrator has it at `/sign-in.json`. */
export interface OidcClient {
  issuer: string;
  clientId: string;
  audience: string;
  scopes: string[];
}

interface Attempt {
  client: OidcClient;
  server: oauth.AuthorizationServer;
  state: string;
  verifier: string;
  /** The place in the console to come back to. */
  hash: string;
}

/** An `Attempt`, while the browser is away at the issuer. */
const attempt = preference<string>("attempt", (stored) => stored ?? "", inThisTab);

/** In memory alone, since a refresh token is worth far more than an access token. A reload forgets it. */
let grant: (Pick<Attempt, "client" | "server"> & { refreshToken: string }) | undefined;
let renewal: Promise<boolean> | undefined;

const redirectUri = (): string => location.origin + location.pathname;

/** RFC 8707 takes only a URI. An issuer with another kind of audience finds it from the client or the scopes. */
const resourceOf = ({ audience }: OidcClient): Record<string, string> =>
  URL.canParse(audience) ? { resource: audience } : {};

const optionsOf = (client: OidcClient): oauth.TokenEndpointRequestOptions => ({
  [oauth.allowInsecureRequests]: client.issuer.startsWith("http:"),
  signal: AbortSignal.timeout(TIMEOUT_MS),
  additionalParameters: resourceOf(client),
});

/** Leaves the page. Rejects if the issuer cannot be reached. */
export async function goToIssuer(client: OidcClient): Promise<void> {
  const issuer = new URL(client.issuer);
  const { signal, [oauth.allowInsecureRequests]: insecure } = optionsOf(client);
  const discovered = await oauth.discoveryRequest(issuer, { signal, [oauth.allowInsecureRequests]: insecure });
  const server = await oauth.processDiscoveryResponse(issuer, discovered);
  const [state, verifier] = [oauth.generateRandomState(), oauth.generateRandomCodeVerifier()];
  const parameters = {
    response_type: "code",
    client_id: client.clientId,
    redirect_uri: redirectUri(),
    scope: [...new Set(["openid", ...client.scopes])].join(" "),
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
    ...resourceOf(client),
    // Auth0's name for the resource.
    audience: client.audience,
    ...(mustAskWho.peek() && { prompt: "login" }),
  };
  const address = new URL(server.authorization_endpoint ?? "");
  oauth.checkProtocol(address, !insecure);
  for (const [name, value] of Object.entries(parameters)) address.searchParams.set(name, value);
  attempt.value = JSON.stringify({ client, server, state, verifier, hash: location.hash } satisfies Attempt);
  location.assign(address);
}

/** The access token for the issuer's answer, if the page's address holds one. Rejects for a refusal or a forgery. */
export async function takeAnswer(): Promise<string | undefined> {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("state")) return undefined;
  const begun: Attempt | null = JSON.parse(attempt.peek() || "null");
  attempt.value = "";
  history.replaceState(null, "", location.pathname + (begun?.hash ?? ""));
  dispatchEvent(new HashChangeEvent("hashchange"));
  if (!begun) throw new oauth.OperationProcessingError("This tab began no sign-in.", { code: oauth.INVALID_RESPONSE });

  const { client, server, state, verifier } = begun;
  const us = { client_id: client.clientId };
  const code = oauth.validateAuthResponse(server, us, answer, state);
  const response = await oauth.authorizationCodeGrantRequest(
    server,
    us,
    oauth.None(),
    code,
    redirectUri(),
    verifier,
    optionsOf(client),
  );
  const tokens = await oauth.processAuthorizationCodeResponse(server, us, response);
  if (tokens.refresh_token) grant = { client, server, refreshToken: tokens.refresh_token };
  return tokens.access_token;
}

async function refresh({ client, server, refreshToken }: NonNullable<typeof grant>): Promise<boolean> {
  const us = { client_id: client.clientId };
  const response = await oauth.refreshTokenGrantRequest(server, us, oauth.None(), refreshToken, optionsOf(client));
  if ([400, 401, 403].includes(response.status)) return false;
  const tokens = await oauth.processRefreshTokenResponse(server, us, response);
  grant = { client, server, refreshToken: tokens.refresh_token ?? refreshToken };
  // The user may have signed out meanwhile.
  if (apiKey.peek()) apiKey.value = tokens.access_token;
  return true;
}

/** Whether a new token has taken the place of this one. Rejects if the issuer does not answer. */
export async function renewToken(refused: string): Promise<boolean> {
  if (apiKey.peek() !== refused) return true;
  // One at a time, since a refresh token may work only once.
  return grant ? (renewal ??= refresh(grant).finally(() => (renewal = undefined))) : false;
}
