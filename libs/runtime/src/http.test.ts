import { once } from "node:events";
import { connect } from "node:net";
import { Registry } from "prom-client";
import { expect, it } from "vitest";
import { serveHttp } from "./http.ts";

const serve = (handler) =>
  serveHttp({
    host: "0.0.0.0",
    port: 0,
    portSetting: "PORT",
    unready: () => undefined,
    metrics: new Registry(),
    handler,
  });

/** One connection, whose `ask` gives the head of a response, or nothing if the server hung up instead. */
async function connectTo({ url }) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").setEncoding("utf8");
  await once(socket, "connect");
  const ended = once(socket, "close");
  const ask = async (path = "/") => {
    socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
    return (await Promise.race([once(socket, "data"), ended.then(() => [""])]))[0];
  };
  return { ask, ended };
}

it("at shutdown serves one more request on each connection, be it new, idle or busy, and takes no other", async () => {
  let hold;
  const held = new Promise<() => void>((resolve) => (hold = resolve));
  const service = await serve((request, response) => {
    const answer = () => response.writeHead(204, { Connection: "keep-alive" }).end();
    if (request.url === "/slow") hold(answer);
    else answer();
  });
  const [unused, silent, idle, busy] = await Promise.all([1, 2, 3, 4].map(() => connectTo(service)));
  expect(await idle.ask()).toMatch(/^connection: keep-alive/im);
  const slow = busy.ask("/slow");
  const answer = await held;

  const closed = service.close();
  await expect(connectTo(service)).rejects.toThrow("ECONNREFUSED");
  for (const client of [unused, idle]) expect(await client.ask()).toMatch(/^connection: close/im);

  // A request that outlasts the wait for silent clients still has a wait of its own.
  await silent.ended;
  answer();
  expect(await slow).toMatch(/^HTTP\/1.1 204/);
  expect(await busy.ask()).toMatch(/^connection: close/im);
  await closed;
});

it("cuts a request that outlasts the time that is left", async () => {
  let arrive;
  const arrived = new Promise((resolve) => (arrive = resolve));
  const service = await serve(arrive);
  const answer = (await connectTo(service)).ask();
  await arrived;
  await service.close(0);
  expect(await answer).toBe("");
});
