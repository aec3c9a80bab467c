import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Auth } from "@toolbus/access";
import { Hono } from "hono";
import type { Env } from "./middleware.ts";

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
export function pageRoutes({ consoleFolder: folder }: { auth: Auth; consoleFolder?: string }): Hono<Env> {
  const app = new Hono<Env>();
  if (!folder) return app;
  for (const [path, { name, type }] of Object.entries(FILES)) {
    app.get(path, async (c) =>
      c.body(await readFile(join(folder, name), "utf8"), 200, { ...HEADERS, "content-type": type }),
    );
  }
  return app;
}
