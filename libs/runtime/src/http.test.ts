import { Registry } from "prom-client";
import { expect, it } from "vitest";
import { serveHttp } from "./http.ts";

it("tells a client that keeps its connection to leave, rather than close it under the next request", async () => {
  const service = await serveHttp({
    host: "0.0.0.0",
    port: 0,
    portSetting: "PORT",
    unready: () => undefined,
    metrics: new Registry(),
    handler: (_request, response) => void response.writeHead(200, { Connection: "keep-alive" }).end(),
  });
  async function ask() {
    const response = await fetch(service.url, { method: "POST" });
    await response.text();
    return response.headers.get("connection");
  }
  expect(await ask()).toBe("keep-alive");
  const closed = service.close();
  expect(await ask()).toBe("close");
  await closed;
  await expect(ask()).rejects.toThrow("fetch failed");
});
