import { Validator } from "@seriousme/openapi-schema-validator";
import { testService } from "@toolbus/testkit";
import { expect, it } from "vitest";
import { createApi } from "./app.ts";
import { openApiDocument } from "./openapi.ts";

const document = JSON.parse(JSON.stringify(openApiDocument()));

it("is valid OpenAPI 3.1, and every reference leads somewhere", async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  const { schema } = validator.resolveRefs().paths["/v1/runs/{id}"].get.responses[200].content["application/json"];
  expect(schema.properties.status.enum).toContain("awaiting_approval");
});

it("describes exactly the routes that the app has under /v1", async () => {
  const service = await testService("orchestrator");
  // Only a request would use the other dependencies.
  const { routes } = createApi(service);
  const served = routes
    .filter(({ method, path }) => method !== "ALL" && path.startsWith("/v1/"))
    .map(({ method, path }) => `${method.toLowerCase()} ${path.replaceAll(/:(\w+)/g, "{$1}")}`);
  const described = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method} ${path}`),
  );
  expect(new Set(described)).toEqual(new Set(served));
});
