import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePorts, installPython } from "@toolbus/testkit";

const NOWHERE = "http://127.0.0.1:9";
const POLL_MS = 500;
const QUOTED_CHARS = 2000;

/** No sign-in, and nothing that reaches out: no update check, telemetry, model download or Ollama. */
const SECLUDED = {
  WEBUI_AUTH: "false",
  OFFLINE_MODE: "true",
  ANONYMIZED_TELEMETRY: "false",
  DO_NOT_TRACK: "true",
  ENABLE_COMMUNITY_SHARING: "false",
  ENABLE_OLLAMA_API: "false",
  BYPASS_EMBEDDING_AND_RETRIEVAL: "true",
  RAG_EMBEDDING_ENGINE: "openai",
  RAG_OPENAI_API_BASE_URL: NOWHERE,
  DEFAULT_INTERFACE_SETTINGS: JSON.stringify({ showChangelog: false }),
};

export interface OpenWebUi {
  url: string;
  close(): Promise<void>;
}

/** Gives its `bin` folder. What is left out serves only local embeddings, and would bring PyTorch and CUDA. */
export function installOpenWebUi(): Promise<string> {
  // It needs Python 3.11 or 3.12, and takes 1.8 GB in the cache.
  return installPython(["open-webui==0.12.4"], ["accelerate", "sentence-transformers"]);
}

/** Open WebUI on loopback, with no chats yet. `variables` are its own settings. */
export async function startOpenWebUi(bin: string, variables: Record<string, string>): Promise<OpenWebUi> {
  const folder = await mkdtemp(join(tmpdir(), "open-webui-"));
  const port = String((await freePorts(1))[0]);
  const url = `http://127.0.0.1:${port}`;
  const child = spawn(join(bin, "open-webui"), ["serve", "--host", "127.0.0.1", "--port", port], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, DATA_DIR: folder, ...SECLUDED, ...variables },
  });
  const exited = once(child, "close");
  let printed = "";
  for (const output of [child.stdout, child.stderr])
    output.setEncoding("utf8").on("data", (text: string) => (printed = (printed + text).slice(-QUOTED_CHARS)));

  async function close(): Promise<void> {
    child.kill("SIGKILL");
    await exited;
    await rm(folder, { recursive: true, force: true });
  }

  while (!(await fetch(`${url}/ready`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) {
      await close();
      throw new Error(`Open WebUI ended as it started: ${printed}`);
    }
    await sleep(POLL_MS);
  }
  return { url, close };
}
