import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "./json.ts";
import { redactorOf, spanJson, spanText } from "./span-content.ts";

const NOTHING = redactorOf({});
const TAIL = "Zq3xT9vLm2Kd8Rw5Yb7Nc4Hf6Jg1Ps0UaEiOkQtXyVn";

test.each([
  `tbk_${TAIL}`,
  `key is_tbd_0123abcd.1700000000000.${TAIL}`,
  `我的金鑰是sk-proj-${TAIL}`,
  `AIza${TAIL}`,
  `Authorization: Bearer ${TAIL}`,
  `GET https://api.example/v1?q=a&apikey=${TAIL}&units=metric failed`,
  `{"api_key": "${TAIL}"}`,
  `{"private_key": "${TAIL}"}`,
  `secret_key: ${TAIL}`,
  `key: ${TAIL}`,
  `password = ${TAIL}`,
  `password：${TAIL}`,
  `我的密碼：${TAIL}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${TAIL}\n-----END RSA PRIVATE KEY-----`,
  `nats://toolbus:${TAIL}@nats:4222`,
  `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.${TAIL}`,
])("hides the key in %s", (text) => {
  expect(spanText(text, NOTHING)).toContain("[hidden]");
  expect(spanText(text, NOTHING) + spanJson({ list: [text], [text]: 1 }, NOTHING)).not.toContain(TAIL);
});

test.each([
  "幫我依今天天氣推薦京都景點",
  "The key sights: Schönbrunn, the Belvedere. See https://en.wikivoyage.org/wiki/Vienna?action=view or mail a@b.example",
  "The key: preparation. Sort key: order_number",
  "A basic task-force-for-everything-else token of thanks",
])("leaves %s as it is", (text) => {
  expect(spanText(text, NOTHING)).toBe(text);
});

test("hides the environment's secrets, also as an address or JSON writes them", () => {
  const redact = redactorOf({
    ACME_API_KEY: 'open "sesame"/1',
    DATABASE_URL: "postgres://app:hunter2hunter2@db/shop",
    KEYBOARD: "dvorak-programmer",
    SHORT_TOKEN: "none",
  });
  const text = 'open "sesame"/1 open%20%22sesame%22%2F1 open \\"sesame\\"/1 hunter2hunter2 dvorak-programmer none';
  expect(redact(text)).toBe("[hidden] [hidden] [hidden] [hidden] dvorak-programmer none");
});

test.each([
  ["PGPASSWORD", true],
  ["DB_PWD", true],
  ["API_KEYS", true],
  ["OLDPWD", false],
  ["TOKEN_URL", false],
  ["SSH_KEY_PATH", false],
])("whether the value of %s is a secret: %s", (name, isSecret) => {
  expect(redactorOf({ [name]: TAIL })(TAIL)).toBe(isSecret ? "[hidden]" : TAIL);
});

test.each([
  ["password", 12_345_678],
  ["token", ["abc"]],
  ["secret", { value: "abc" }],
  ["credentials", "abc"],
  ["api_keys", ["abc"]],
  ["key", TAIL],
])("hides the field %s, whatever it holds", (field, value) => {
  expect(JSON.parse(spanJson({ [field]: value }, NOTHING))).toEqual({ [field]: "[hidden]" });
});

test("keeps a field that only sounds like a secret", () => {
  const data = { key: "favourite_colour_name", tokens: 12, hasPassword: true, token: null };
  expect(JSON.parse(spanJson(data, NOTHING))).toEqual(data);
});

test("hides a field that is named like a secret", () => {
  expect(spanJson({ city: "Vienna", password: "tiny", accessToken: "abc" }, NOTHING)).toBe(
    '{"city":"Vienna","password":"[hidden]","accessToken":"[hidden]"}',
  );
});

test("cuts the long texts in data, says so, and keeps its shape", () => {
  const [question, result] = JSON.parse(spanJson([{ text: "Why?" }, { text: "😀".repeat(100_000) }], NOTHING));
  expect(question).toEqual({ text: "Why?" });
  expect(result.text).toMatch(/^😀{5000,}\[… \d+ characters not recorded\]$/u);
});

test("any data gives JSON within the cap, with no part of a secret at the cut", () => {
  const redact = redactorOf({ ACME_KEY: TAIL });
  const piece = fc.constantFrom("a", '"', "\\", "\u0001", "京", "😀", TAIL);
  const text = fc
    .tuple(fc.array(piece, { maxLength: 5 }), fc.nat(3000))
    .map(([some, times]) => some.join("").repeat(times));
  const many = fc.tuple(fc.jsonValue({ maxDepth: 1 }), fc.nat(5000)).map(([value, count]) => Array(count).fill(value));
  fc.assert(
    fc.property(fc.array(fc.oneof(text, many), { maxLength: 3 }), (value) => {
      const json = spanJson(value, redact);
      expect(json.length).toBeLessThanOrEqual(32_000);
      expect(JSON.stringify(JSON.parse(json))).not.toContain(TAIL.slice(0, 6));
    }),
    { seed: 15, numRuns: 40 },
  );
});

test.each([1, 100_000])("a long integer keeps every digit beside a text of %i characters", (chars) => {
  const value = parseJson(`{"enum":[7300000000000000123],"text":"${"x ".repeat(chars)}"}`);
  expect(spanJson(value, (text) => text)).toContain('{"enum":[7300000000000000123],');
});
