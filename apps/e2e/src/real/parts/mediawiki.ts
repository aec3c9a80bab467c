import { existsSync } from "node:fs";
import { freePorts, runProgram, sharedPath } from "@toolbus/testkit";

const SCRIPT = process.env.TEST_MEDIAWIKI ?? "";

export interface MediaWiki {
  /** As `TOOLBUS_WIKIVOYAGE_URL` takes it. */
  url: string;
  /** Adds the pages of a folder that has `zh/` or `en/`, with one `TITLE.wikitext` for each. */
  load(folder: string): Promise<void>;
  close(): Promise<void>;
}

/**
 * A Chinese and an English MediaWiki 1.43 on loopback, holding the saved Wikivoyage pages. It has the script converter,
 * no rate limiter, and stand-ins for Wikivoyage's templates and its extensions for coordinates and disambiguation.
 */
export async function startMediaWiki(): Promise<MediaWiki> {
  if (!existsSync(SCRIPT))
    throw new Error(`MediaWiki is missing: TEST_MEDIAWIKI names no script that starts one (${SCRIPT}).`);
  const port = String((await freePorts(1))[0]);
  const url = await runProgram(SCRIPT, ["start", port, sharedPath("wikivoyage/wiki")]);
  return {
    url: url.trim(),
    async load(folder) {
      await runProgram(SCRIPT, ["load", port, folder]);
    },
    async close() {
      await runProgram(SCRIPT, ["stop", port]);
    },
  };
}
