import type { Me } from "@toolbus/agent-client";
import { type Bus, mayAsk } from "@toolbus/bus";
import { type MemoryBudget, type Telemetry, VERSION } from "@toolbus/runtime";
import { Hono } from "hono";
import type { ExportOptions } from "../cases/export.ts";
import { asApiError } from "../errors.ts";
import { isStaff } from "../runs/rights.ts";
import type { Runs } from "../runs/service.ts";
import type { Threads } from "../runs/threads.ts";
import { admit, authenticate, checkAddress, type Env } from "./middleware.ts";
import { openAiRoutes } from "./openai/routes.ts";
import { openApiDocument } from "./openapi.ts";
import { pageRoutes } from "./page-routes.ts";
import { runRoutes } from "./run-routes.ts";
import { toolRoutes } from "./tool-routes.ts";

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
  const { settings, auth, privateNatsId, assistants, examples = false } = options;
  const app = new Hono<Env>();

  app.use(checkAddress(auth));
  app.get("/v1/info", async (c) => {
    const { headers } = c.env.incoming;
    const caller = headers.authorization ? (await auth.authenticate(headers)).identity?.caller : undefined;
    return c.json({
      service: "orchestrator",
      version: VERSION,
      model: assistants.modelOf().name,
      sample: settings.TOOLBUS_SAMPLE,
      keysRequired: await auth.keysRequired(),
      assistants: assistants.list().flatMap(({ name }) => (mayAsk(caller, name) ? name : [])),
      examples,
      privateNatsId,
    });
  });
  app.on("GET", ["/openapi.json", "/v1/openapi.json"], (c) => c.json(openApiDocument()));

  app.route("/", pageRoutes(options));

  app.use("/v1/*", authenticate(auth), admit(options.budget));
  app.get("/v1/me", (c) => {
    const identity = c.get("identity");
    const { name, user, customer } = identity?.caller ?? {};
    return c.json({ name, user, customer, staff: isStaff(identity), operator: !identity } satisfies Me);
  });
  app.route("/v1", runRoutes(options));
  app.route("/v1", toolRoutes(options));
  app.route("/v1", openAiRoutes(options));

  app.notFound((c) =>
    c.json({ error: { code: "not_found", message: "There is no such route. /openapi.json lists them." } }, 404),
  );
  app.onError((error, c) => {
    const { code, message, status, headers } = asApiError(error, options);
    return c.json({ error: { code, message } }, status, headers);
  });
  return app;
}
