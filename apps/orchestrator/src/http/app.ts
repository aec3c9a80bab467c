import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Bus } from "@toolbus/bus";
import { type MemoryBudget, type Telemetry, VERSION } from "@toolbus/runtime";
import { Hono } from "hono";
import type { ExportOptions } from "../cases/export.ts";
import { asApiError } from "../errors.ts";
import type { Runs } from "../runs/service.ts";
import type { Threads } from "../runs/threads.ts";
import { admit, authenticate, checkAddress, type Env } from "./middleware.ts";
import { openAiRoutes } from "./openai/routes.ts";
import { openApiDocument } from "./openapi.ts";
import { runRoutes } from "./run-routes.ts";
import { toolRoutes } from "./tool-routes.ts";

const FILES = {
  "/": { name: "index.html", type: "text/html; charset=utf-8" },
  "/app.js": { name: "app.js", type: "text/javascript; charset=utf-8" },
  "/app.css": { name: "app.css", type: "text/css; charset=utf-8" },
  "/favicon.svg": { name: "favicon.svg", type: "image/svg+xml" },
};

/** `data:` is for the images and sound in a tool's result. It reaches no host, and an image runs no script. */
const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
};

/** The console's files, from the folder that the build wrote them to. They need no key. */
function pageRoutes(folder: string): Hono<Env> {
  const app = new Hono<Env>();
  for (const [path, { name, type }] of Object.entries(FILES)) {
    app.get(path, async (c) =>
      c.body(await readFile(join(folder, name), "utf8"), 200, { ...HEADERS, "content-type": type }),
    );
  }
  return app;
}

interface ApiOptions extends ExportOptions {
  bus: Bus;
  consoleFolder?: string;
  telemetry: Telemetry;
  examples?: boolean;
  privateNatsId?: string;
  budget: MemoryBudget;
  runs: Runs;
  threads: Threads;
}

export function createApi(options: ApiOptions): Hono<Env> {
  const { settings, telemetry, auth, privateNatsId, assistants, examples = false } = options;
  const app = new Hono<Env>();

  app.use(checkAddress(auth));
  app.get("/v1/info", async (c) =>
    c.json({
      service: "orchestrator",
      version: VERSION,
      model: assistants.modelOf().name,
      sample: settings.TOOLBUS_SAMPLE,
      keysRequired: await auth.keysRequired(),
      assistants: assistants.list().map(({ name }) => name),
      examples,
      privateNatsId,
    }),
  );
  app.on("GET", ["/openapi.json", "/v1/openapi.json"], (c) => c.json(openApiDocument()));

  if (options.consoleFolder) app.route("/", pageRoutes(options.consoleFolder));

  app.use("/v1/*", authenticate(auth), admit(options.budget));
  app.route("/v1", runRoutes(options));
  app.route("/v1", toolRoutes(options));
  app.route("/v1", openAiRoutes(options));

  app.notFound((c) =>
    c.json({ error: { code: "not_found", message: "There is no such route. /openapi.json lists them." } }, 404),
  );
  app.onError((error, c) => {
    const { code, message, status, headers } = asApiError(error, telemetry);
    return c.json({ error: { code, message } }, status, headers);
  });
  return app;
}
