import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { chromiumOptions } from "./browser.fixture.ts";
import { connectCaller, MODERN, NODE, onNats, twoBridges } from "./mcp.fixture.ts";

const PLAYWRIGHT = join(dirname(createRequire(import.meta.url).resolve("@playwright/mcp/package.json")), "cli.js");
const ROUNDS = 3;

it("lets callers who browse at once through two stateful replicas each read their own page", async () => {
  const site = createServer(({ url }, response) =>
    response.setHeader("content-type", "text/html").end(`<h1>Page ${url}</h1>`),
  );
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());

  const machine = await onNats();
  const launchOptions = { ...chromiumOptions(), headless: true, chromiumSandbox: false };
  const config = machine.write(
    "playwright.json",
    JSON.stringify({ browser: { browserName: "chromium", isolated: true, launchOptions } }),
  );
  const args = [
    "host",
    "--stateful",
    "--max-sessions",
    "2",
    "--timeout",
    "120",
    "--",
    NODE,
    PLAYWRIGHT,
    "--config",
    config,
  ];
  const [urls] = await Promise.all([twoBridges(machine), machine.serve(args), machine.serve(args)]);
  const callers = await Promise.all(
    [{}, {}, { revision: MODERN }, { revision: MODERN }].map((options) => connectCaller(urls, options)),
  );

  const replicas = new Set();
  for (let round = 0; round < ROUNDS; round++) {
    const meta = (at) => ({ "toolbus/thread": `thread-${at}`, "toolbus/replica": true });
    const page = (at) => `/${at}-${round}`;
    await Promise.all(
      callers.map((caller, at) =>
        caller.say("browser_navigate", { url: `http://127.0.0.1:${site.address().port}${page(at)}` }, meta(at)),
      ),
    );
    const read = await Promise.all(
      callers.map((caller, at) => caller.send("tools/call", { name: "browser_snapshot", _meta: meta(at) })),
    );
    expect(read.map(({ content }) => /heading "Page (\S+)"/.exec(content[0].text)?.[1] ?? content)).toEqual(
      callers.map((_, at) => page(at)),
    );
    for (const { _meta } of read) replicas.add(_meta["toolbus/replica"]);
  }
  expect(replicas.size).toBe(2);
});
