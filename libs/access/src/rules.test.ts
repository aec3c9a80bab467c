import fc from "fast-check";
import { expect, it } from "vitest";
import { createAddressCheck } from "./address.ts";
import { take } from "./rate.ts";
import { readToken, signToken } from "./token.ts";

const check = createAddressCheck({
  TOOLBUS_HOST: "0.0.0.0",
  TOOLBUS_ALLOWED_HOSTS: ["Tools.example:8443", "https://app.example/"],
});

it.each(["localhost", "LOCALHOST:8700", "127.0.0.1:1", "[::1]:8700", "tools.example", "app.example:80"])(
  "allows %s as a Host and as an Origin",
  (host) => expect(check({ host, origin: `http://${host}` })).toBeUndefined(),
);

it.each([
  "",
  "0.0.0.0",
  "localhost.other.example",
  "127.0.0.1.other.example",
  "a@localhost",
  "localhost:1@other.example",
])("refuses %j as a Host and as an Origin", (host) => {
  expect(check({ host })).toMatchObject({ status: 403, code: "forbidden_host" });
  expect(check({ host: "localhost", origin: `http://${host}` })).toMatchObject({ code: "forbidden_origin" });
});

it("refuses the Origin of a sandboxed page, and a wildcard in the settings", () => {
  expect(check({ host: "localhost", origin: "null" })?.status).toBe(403);
  expect(() => createAddressCheck({ TOOLBUS_HOST: "::1", TOOLBUS_ALLOWED_HOSTS: ["*"] })).toThrow(/no wildcards/);
});

const caller = { name: "shop", user: "张三" };

it.each([
  [{ id: "abc", keyId: "abc", caller }, { keyId: "abc" }],
  [
    { id: "user/a/b", keyId: "abc", caller },
    { keyId: "abc", user: "张三" },
  ],
  [
    { id: "user/a/b", caller },
    { id: "user/a/b", caller },
  ],
])("reads the token of %j only unchanged, under its secret, and for 15 minutes", (principal, claims) => {
  const token = signToken("secret", principal, 0);
  expect(readToken("secret", token, 899_999)).toEqual(claims);
  expect(readToken("secret", token, 900_000)).toBeUndefined();
  expect(readToken("other", token, 0)).toBeUndefined();
  for (let at = 0; at < token.length; at++) {
    const changed = token.slice(0, at) + (token[at] === "1" ? "2" : "1") + token.slice(at + 1);
    expect(readToken("secret", changed, 0)).toBeUndefined();
  }
});

it("lets no minute hold more than the rate, and names a wait that is enough", () => {
  const requests = fc.array(fc.tuple(fc.nat(20_000), fc.integer({ min: 1, max: 3 })), { size: "medium" });
  fc.assert(
    fc.property(fc.integer({ min: 3, max: 20 }), requests, (rate, steps) => {
      let [usage, now] = [[], 0];
      const passed = [];
      for (const [gapMs, count] of steps) {
        now += gapMs;
        const outcome = take(usage, rate, count, now);
        const since = (ms) => passed.filter((at) => at > now - ms).length + count;
        const refused = "waitMs" in outcome;
        expect(refused ? since(61_000) > rate : since(60_000) <= rate).toBe(true);
        expect(take(usage, rate, count, now + (outcome.waitMs ?? 0))).toBeInstanceOf(Array);
        if (refused) continue;
        passed.push(...Array(count).fill(now));
        usage = outcome;
      }
    }),
    { seed: 6 },
  );
});
