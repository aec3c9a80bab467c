import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Auth } from "@toolbus/access";
import { type Settings, within } from "@toolbus/runtime";
import { Hono } from "hono";
import type { Env } from "./middleware.ts";

const FILES = {
  "/": { name: "index.html", type: "text/html; charset=utf-8" },
  "/app.js": { name: "app.js", type: "text/javascript; charset=utf-8" },
  "/app.css": { name: "app.css", type: "text/css; charset=utf-8" },
  "/favicon.svg": { name: "favicon.svg", type: "image/svg+xml" },
};

/** `data:` is for the images and sound in a tool's result. It reaches no host, and an image runs no script. */
const policyWith = (origins: string[]): string =>
  `default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src data:; connect-src ${["'self'", ...origins].join(" ")}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;

/** So that an issuer which hangs does not hold up the page, whose key form needs none. */
const ISSUER_WAIT_MS = 1000;

const HEADERS = {
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
};

interface PageOptions {
  auth: Auth;
  settings: Settings;
  consoleFolder?: string;
}

/** The console's files, from the folder that the build wrote them to, and how it signs in. They need no key. */
export function pageRoutes({ auth, settings, consoleFolder: folder }: PageOptions): Hono<Env> {
  const app = new Hono<Env>();
  if (!folder) return app;
  const { TOOLBUS_OIDC_CLIENT_ID: clientId, TOOLBUS_OIDC_ISSUER: given = "" } = settings;
  const oidc = clientId ? auth.oidc : undefined;
  const readIssuer = async (): Promise<{ issuer: string; token_endpoint?: string } | undefined> =>
    oidc && within(ISSUER_WAIT_MS, oidc.metadata(), { issuer: given });

  /** Some issuers hand out tokens from another host than their own. */
  async function issuerOrigins(): Promise<string[]> {
    const { issuer, token_endpoint: tokens } = (await readIssuer()) ?? {};
    return [...new Set([issuer, tokens].flatMap((url) => (url ? new URL(url).origin : [])))];
  }

  app.get("/sign-in.json", async (c) => {
    const issuer = (await readIssuer())?.issuer;
    return c.json(oidc ? { issuer, clientId, audience: oidc.audience, scopes: oidc.scopes } : null, 200, HEADERS);
  });
  for (const [path, { name, type }] of Object.entries(FILES)) {
    app.get(path, async (c) =>
      c.body(await readFile(join(folder, name), "utf8"), 200, {
        ...HEADERS,
        "content-security-policy": policyWith(path === "/" ? await issuerOrigins() : []),
        "content-type": type,
      }),
    );
  }
  return app;
}
