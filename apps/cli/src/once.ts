import type { Run, SessionOptions } from "./session.ts";

/** Runs a command that ends by itself. `run` imports its own code, which keeps every other command quick. */
export async function once(options: SessionOptions, run: Run): Promise<void> {
  const { runSession } = await import("./session.ts");
  await runSession({ logLevel: "warn", ...options }, run);
}
