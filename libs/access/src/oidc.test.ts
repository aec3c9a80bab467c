import { createPublicKey } from "node:crypto";
import { mayAsk, mayCall } from "@toolbus/bus";
import { startFakeServer, startIssuer, testService } from "@toolbus/testkit";
import fc from "fast-check";
import { base64url, decodeJwt, decodeProtectedHeader, exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { discover } from "./discovery.ts";
import { forbidden, ownersOf } from "./index.ts";
import { createOidc } from "./oidc.ts";
import { reachOf } from "./scopes.ts";

const MINUTE = 60_000;

/** A verifier whose clock stands still until it is moved. */
async function trust(issuer, variables = {}) {
  const { settings, telemetry } = await testService("auth", { ...issuer.variables, ...variables });
  const clock = { now: Date.now() };
  const oidc = createOidc(settings, telemetry.log, () => clock.now);
  const statusOf = async (token) => (await oidc.verify(token)).refusal?.status ?? 200;
  return { oidc, clock, statusOf };
}

async function newIssuer(options?) {
  const issuer = await startIssuer(options);
  onTestFinished(() => issuer.close());
  return issuer;
}

const keyFetches = ({ requests }) => requests.filter((path) => path.endsWith("/jwks")).length;

async function forge(token, header) {
  const { privateKey, publicKey } = await generateKeyPair("ES256");
  const jwk = await exportJWK(publicKey);
  return new SignJWT(decodeJwt(token)).setProtectedHeader({ alg: "ES256", jwk, ...header }).sign(privateKey);
}

describe("a token", () => {
  let issuer, oidc, good;
  beforeAll(async () => {
    issuer = await startIssuer();
    ({ oidc } = await trust(issuer));
    good = await issuer.token({ sub: "ann", scope: "tool:*" });
  });
  afterAll(() => issuer.close());

  const none = { tools: [], assistants: [] };
  it.each([
    [{}, none],
    [{ scope: "openid tool: Staff staff:x" }, none],
    [{ scope: "tool:a  tool:get_* assistant:客服" }, { tools: ["a", "get_*"], assistants: ["客服"] }],
    [{ scp: ["tool:a", "tool:*"], scope: "assistant:*" }, {}],
    [{ scp: "tool:a" }, { ...none, tools: ["a"] }],
    [{ customer: "客戶 1" }, { ...none, customer: "客戶 1" }],
    [{ customer: 0 }, { ...none, customer: "0" }],
    [
      { customer: "C1", scope: "staff" },
      { ...none, staff: true },
    ],
  ])("with %j is a caller with %j", async (claims, caller) => {
    const { identity } = await oidc.verify(await issuer.sign({ sub: "小明", ...claims }));
    expect(identity.caller).toEqual({ name: "oidc:小明", user: "小明", ...caller });
    expect(identity.id.startsWith(`${ownersOf("小明")}/`)).toBe(true);
  });

  it.each([
    ["exp", [undefined, "never"]],
    ["nbf", [Date.now() / 1000 + 3600]],
    ["iss", [undefined, "http://127.0.0.1:9"]],
    ["aud", [undefined, "other", ["a", "b"]]],
    ["sub", [undefined, "", 7, "a\nb", "\ud800", "x".repeat(256)]],
    ["customer", [null, "", " ", 1.5, -1, 2 ** 53, true, ["C1"], {}, "x".repeat(201)]],
    ["scope", [null, 1, [1]]],
  ])("is refused for a wrong %s, which is named", async (claim, values) => {
    for (const value of values) {
      const { refusal } = await oidc.verify(await issuer.sign({ sub: "ann", [claim]: value }));
      expect(refusal, JSON.stringify(value)).toMatchObject({ status: 401, code: "invalid_token" });
      expect(refusal.message).toContain(`its ${claim} claim`);
    }
  });

  it("is refused unless the issuer's own private key signed what it says", async () => {
    const { kid } = decodeProtectedHeader(good);
    const [key] = (await discover(issuer.url)).keySet.keys;
    const publicPem = createPublicKey({ key, format: "jwk" }).export({ type: "spki", format: "pem" });
    const [header, , signature] = good.split(".");
    const forgeries = [
      new UnsecuredJWT(decodeJwt(good)).encode(),
      await new SignJWT(decodeJwt(good)).setProtectedHeader({ alg: "HS256", kid }).sign(Buffer.from(publicPem)),
      await forge(good, { kid }),
      await forge(good, { jku: `${issuer.url}/elsewhere` }),
      [header, base64url.encode(JSON.stringify({ ...decodeJwt(good), scope: "staff" })), signature].join("."),
      good.slice(0, good.lastIndexOf(".") + 1),
      "a.b.c",
    ];
    expect((await oidc.verify(good)).identity.caller.user).toBe("ann");
    for (const token of forgeries) expect((await oidc.verify(token)).refusal, token).toMatchObject({ status: 401 });
    expect(issuer.requests).not.toContain("/elsewhere");
  });

  it("may be 12 KiB long", async () => {
    const sized = async (length) => oidc.verify(await issuer.sign({ sub: "ann", groups: "x".repeat(length) }));
    expect((await sized(8000)).identity.caller.user).toBe("ann");
    expect((await sized(9500)).refusal.message).toBe("The token is over 12 KiB.");
  });

  it("expires five seconds late, whether or not it is remembered", async () => {
    const { oidc: fresh, clock, statusOf } = await trust(issuer);
    const exp = Math.floor(clock.now / 1000) + 60;
    const [seen, unseen] = await Promise.all(["ann", "bob"].map((sub) => issuer.sign({ sub, exp })));
    await fresh.metadata();
    clock.now = exp * 1000 + 4999;
    expect(await statusOf(seen)).toBe(200);
    expect(fresh.verify(seen)).toHaveProperty("identity");
    clock.now += 1;
    for (const token of [seen, unseen]) expect((await fresh.verify(token)).refusal.message).toContain("has expired");
  });
});

describe("an issuer", () => {
  it.each(["/", "/realms/shop", "/tenant/v2.0/"])("may end in %s, and be set with or without a slash", async (path) => {
    const issuer = await newIssuer({ path });
    const [token, bare] = [await issuer.token({ sub: "ann" }), issuer.url.replace(/\/$/, "")];
    const ids = [];
    for (const name of [bare, `${bare}/`]) {
      const { oidc } = await trust(issuer, { TOOLBUS_OIDC_ISSUER: name });
      ids.push((await oidc.verify(token)).identity.id);
      expect((await oidc.metadata()).issuer).toBe(issuer.url);
    }
    expect(ids[0]).toBe(ids[1]);
  });

  it("is followed to each new key at once, and from a withdrawn one within five minutes", async () => {
    const issuer = await newIssuer();
    const { oidc, clock, statusOf } = await trust(issuer);
    await oidc.metadata();
    const old = await issuer.token({ sub: "ann" });
    await issuer.rotate();
    expect(await statusOf(await issuer.token({ sub: "ann" }))).toBe(200);
    expect(await statusOf(old)).toBe(200);
    await issuer.rotate({ withdrawOld: true });
    clock.now += 5 * MINUTE;
    expect(await statusOf(old)).toBe(401);
    expect(await statusOf(await issuer.token({ sub: "ann" }))).toBe(200);
  });

  it("is asked once in ten seconds for keys that it does not have", async () => {
    const issuer = await newIssuer();
    const { clock, statusOf } = await trust(issuer);
    const good = await issuer.token({ sub: "ann" });
    await statusOf(good);
    const madeUp = await Promise.all(Array.from({ length: 20 }, (_, kid) => forge(good, { kid: String(kid) })));
    const statuses = await Promise.all(madeUp.map(statusOf));
    for (const token of madeUp) statuses.push(await statusOf(token));
    expect([new Set(statuses), keyFetches(issuer)]).toEqual([new Set([401]), 2]);

    await issuer.rotate();
    clock.now += 10_000;
    expect(await statusOf(await issuer.token({ sub: "ann" }))).toBe(200);
  });

  it("may be down: known keys go on working, and the rest wait for it", async () => {
    const issuer = await newIssuer();
    const [early, late] = [await trust(issuer), await trust(issuer)];
    await early.oidc.metadata();
    await issuer.close();
    const known = await issuer.token({ sub: "ann" });
    await issuer.rotate();
    const unknown = await issuer.token({ sub: "ann" });
    early.clock.now += 30 * MINUTE;
    const statuses = () => Promise.all([early, late].flatMap(({ statusOf }) => [known, unknown].map(statusOf)));
    expect(await statuses()).toEqual([200, 503, 503, 503]);

    await issuer.start();
    const asked = issuer.requests.length;
    expect([await statuses(), issuer.requests.length]).toEqual([[200, 503, 503, 503], asked]);
    for (const { clock } of [early, late]) clock.now += 2000;
    expect(await statuses()).toEqual([200, 200, 200, 200]);
  });

  it.each([
    [() => ({ status: 404 }), "answered HTTP 404"],
    [() => ({ status: 302, headers: { location: "/" } }), "answered HTTP 302"],
    [() => ({ body: "<html>" }), "it is not JSON"],
    [() => ({ body: " ".repeat(2 ** 21) }), "it is over 1 MiB"],
    [(url) => ({ body: { issuer: url } }), "jwks_uri"],
    [(url) => ({ body: { issuer: `${url}/other`, jwks_uri: url } }), "calls itself"],
    [(url) => ({ body: { issuer: url, jwks_uri: url, keys: [] } }), "is not a set of keys"],
  ])("that answers wrongly is explained (%#)", async (reply, words) => {
    const server = await startFakeServer(({ url }) => reply(url.origin));
    onTestFinished(() => server.close());
    await expect(discover(server.url)).rejects.toThrow(words);
  });
});

it("asks for a scope that fits a header and allows what was refused", () => {
  const kinds = fc.constantFrom(["tool", mayCall], ["assistant", mayAsk]);
  const names = fc.string({
    unit: fc.oneof(fc.constantFrom("a", '"', "\\", " ", "\n", "客"), fc.string()),
    minLength: 1,
  });
  fc.assert(
    fc.property(kinds, names, ([kind, may], name) => {
      fc.pre(name !== "");
      const caller = { name: "oidc:ann", ...reachOf([]) };
      const { headers } = forbidden("use", name, { caller, scope: `${kind}:${name}` });
      const [, scope] = /^Bearer error="insufficient_scope", scope="([!#-[\]-~]+)"$/.exec(headers["www-authenticate"]);
      expect([may(caller, name), may({ ...caller, ...reachOf([scope]) }, name)]).toEqual([false, true]);
    }),
    { seed: 1 },
  );
  expect(forbidden("call", "a", { caller: { name: "ann" }, scope: "tool:a" })).toEqual(forbidden("call", "a"));
});
