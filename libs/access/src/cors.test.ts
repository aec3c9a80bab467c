import { expect, it } from "vitest";
import { createCors } from "./cors.ts";

function answer(entry, headers, method = "POST") {
  const set = {};
  const cors = createCors({ TOOLBUS_ALLOWED_HOSTS: [entry] });
  const kind = cors({ method, headers }, { setHeader: (name, value) => (set[name] = value) });
  return { kind, set };
}

it.each([
  [
    "http://localhost:5173",
    ["http://localhost:5173"],
    ["http://localhost:3000", "https://localhost:5173", "http://127.0.0.1:5173", "http://localhost"],
  ],
  [
    "HTTPS://App.example/",
    ["https://app.example"],
    ["http://app.example", "https://app.example:8443", "https://a.app.example", "https://app.example.other.example"],
  ],
  ["https://app.example:443", ["https://app.example"], ["http://app.example:443"]],
  ["app.example:8443", ["https://app.example:8443", "http://app.example:8443"], ["https://app.example"]],
  ["app.example:443", ["https://app.example"], ["http://app.example"]],
  ["app.example", ["https://app.example", "http://app.example:1"], ["http://localhost", "app.example", "null", ""]],
  ["localhost", ["http://localhost:3000", "http://localhost:5173"], ["http://127.0.0.1:3000", "http://[::1]:3000"]],
  ["::1", ["http://[::1]:3000"], ["http://localhost:3000"]],
  ["tauri://localhost", ["tauri://localhost"], ["http://localhost", "tauri://localhost:1"]],
])("%s lets in %j and not %j", (entry, named, others) => {
  for (const origin of named) expect(answer(entry, { origin }).set["access-control-allow-origin"]).toBe(origin);
  for (const origin of others) {
    const preflight = { origin, "access-control-request-method": "POST" };
    expect(answer(entry, preflight, "OPTIONS")).toEqual({ kind: undefined, set: { vary: "Origin" } });
  }
});

it("leaves a request with no Origin alone", () => {
  expect(answer("app.example", { host: "app.example" })).toEqual({ kind: undefined, set: {} });
});

it("takes only an OPTIONS that names a method for a preflight", () => {
  const headers = { origin: "https://app.example", "access-control-request-method": "POST" };
  expect(answer("app.example", headers, "OPTIONS").kind).toBe("preflight");
  expect(answer("app.example", headers, "POST").kind).toBeUndefined();
  expect(answer("app.example", { origin: headers.origin }, "OPTIONS").kind).toBeUndefined();
});
