// Node's module hooks, which run on a thread of their own. They load TypeScript, and tell of each file of the user's.
import { statSync } from "node:fs";
import type { InitializeHook, LoadHook, ResolveHook } from "node:module";
import { fileURLToPath } from "node:url";
import type { MessagePort } from "node:worker_threads";
import { stampOf } from "./stamps.ts";
import { transpile } from "./typescript.ts";

const OWN_FOLDER = new URL(".", import.meta.url).href;
const isTypeScript = (url = ""): boolean => /^file:[^?#]*\.m?ts($|[?#])/.test(url);

let port: MessagePort | undefined;

function tell(url: string): void {
  if (!url.startsWith("file:") || url.startsWith(OWN_FOLDER) || url.includes("/node_modules/")) return;
  const path = fileURLToPath(url);
  port?.postMessage([path, stampOf(path)]);
}

/** TypeScript names a file as it will be once compiled, or with no ending at all. */
function spellingsOf(url: string): string[] {
  if (/\.m?js$/.test(url)) return [url, url.replace(/js$/, "ts")];
  return [url, ...[".ts", ".js", "/index.ts", "/index.js"].map((ending) => url.replace(/\/$/, "") + ending)];
}

export const initialize: InitializeHook<MessagePort> = (given) => void (port = given);

/** Node says which file it looked for, be it by a relative path or by a package's `imports`. */
export const resolve: ResolveHook = async (specifier, context, next) => {
  const { parentURL } = context;
  // A link is watched as well as the file that it leads to.
  if (specifier.startsWith(".") && parentURL?.startsWith("file:")) tell(new URL(specifier, parentURL).href);
  try {
    return await next(specifier, context);
  } catch (error) {
    const { url } = Object(error);
    if (typeof url !== "string" || !url.startsWith("file:")) throw error;
    const candidates = isTypeScript(parentURL) ? spellingsOf(url) : [url];
    const found = candidates.find((each) => statSync(new URL(each), { throwIfNoEntry: false })?.isFile());
    (found ? [found] : candidates).forEach(tell);
    if (!found) throw error;
    return next(found, context);
  }
};

export const load: LoadHook = async (url, context, next) => {
  tell(url);
  if (!isTypeScript(url)) return next(url, context);
  return { format: "module", source: await transpile(fileURLToPath(url)), shortCircuit: true };
};
