import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { readSettings, wholeNumber } from "./settings.ts";
import { tracesUrl } from "./telemetry.ts";
import { VERSION } from "./version.ts";

describe("settings", () => {
  it("count an empty value as unset", () => {
    expect(readSettings({ NATS_URL: "", TOOLBUS_BRIDGE_PORT: " ", TOOLBUS_SAMPLE: "" })).toEqual(readSettings({}));
  });

  it("name every wrong variable at once, and repeat no value", () => {
    const read = () =>
      readSettings(
        { NATS_URL: "http://user:hunter2@host", TOOLBUS_BRIDGE_PORT: "80a", DESK_PORT: "Mars" },
        z.object({ DESK_PORT: wholeNumber(1, 9) }),
      );
    expect(read).toThrow(/NATS_URL must.*\n.*TOOLBUS_BRIDGE_PORT must.*\n.*DESK_PORT must/);
    expect(read).not.toThrow(/hunter2/);
  });

  it.each([
    [{ TOOLBUS_OIDC_ISSUER: "https://a.test/" }, /AUDIENCE must be set, since TOOLBUS_OIDC_ISSUER is/],
    [{ TOOLBUS_OIDC_AUDIENCE: "toolbus" }, /ISSUER must be set, since TOOLBUS_OIDC_AUDIENCE is/],
    [{ TOOLBUS_OIDC_CLIENT_ID: "console" }, /ISSUER must be set.*\n.*AUDIENCE must be set/],
    [{ TOOLBUS_OIDC_ISSUER: "https://u:p@a.test", TOOLBUS_OIDC_AUDIENCE: "a" }, /ISSUER must be an https address/],
    [{ TOOLBUS_OIDC_SCOPES: 'tool:"' }, /SCOPES must be scopes/],
  ])("refuse the sign-in settings %j", (variables, problem) => {
    expect(() => readSettings(variables)).toThrow(problem);
  });

  it("take a list of NATS addresses, with or without a scheme", () => {
    expect(readSettings({ NATS_URL: "nats://u:p@a:4222, b:4222" }).NATS_URL).toEqual(["nats://u:p@a:4222", "b:4222"]);
  });

  it.each([
    [{}, undefined],
    [{ OTEL_EXPORTER_OTLP_ENDPOINT: "http://jaeger:4318/" }, "http://jaeger:4318/v1/traces"],
    [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://jaeger/t" }, "http://jaeger/t"],
    [{ OTEL_EXPORTER_OTLP_ENDPOINT: "http://jaeger:4318", OTEL_TRACES_EXPORTER: "none" }, undefined],
  ])("send spans only to an endpoint that is named and on (%o)", (variables, url) => {
    expect(tracesUrl(readSettings(variables))).toBe(url);
  });
});

describe("proxy settings", () => {
  it.each([
    [{ HTTPS_PROXY: "proxy.example:3128" }, "http://proxy.example:3128"],
    [{ HTTPS_PROXY: "socks5h://127.0.0.1:1080" }, "socks5://127.0.0.1:1080"],
    [{ HTTPS_PROXY: "http://ops:100%sure@proxy:1" }, "http://ops:100%25sure@proxy:1"],
    [{ HTTPS_PROXY: "http://ops:p%40ss@proxy:1" }, "http://ops:p%40ss@proxy:1"],
    [{ https_proxy: "http://lower:1", HTTPS_PROXY: "http://upper:1" }, "http://lower:1"],
    [{ https_proxy: "", HTTPS_PROXY: "http://upper:1" }, "http://upper:1"],
  ])("are read as curl reads them (%o)", (variables, proxy) => {
    expect(readSettings(variables).HTTPS_PROXY).toBe(proxy);
  });

  it("take the exceptions of both spellings", () => {
    expect(readSettings({ no_proxy: "a, b c", NO_PROXY: "nats,,d" }).NO_PROXY).toEqual(["a", "b", "c", "nats", "d"]);
  });

  it("refuse a kind of proxy that cannot be used", () => {
    expect(() => readSettings({ http_proxy: "socks4://proxy:1080" })).toThrow("HTTP_PROXY must be an http");
  });
});

it("announces the package's version", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8")).version);
});
