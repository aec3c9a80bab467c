import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { failureOf, request } from "../api.ts";
import { Explanation } from "../explanation.tsx";
import { language, say } from "../language.ts";
import { WORDS } from "./words.ts";

/** Some browsers read a download's address only after the click has returned. */
const KEEP_ADDRESS_MS = 60_000;

/** Saves the server's bytes as they are. A plain link would not do, since it cannot carry the key. */
export function Export({ id }: { id: string }): JSX.Element {
  const words = say(WORDS);
  const isBusy = useSignal(false);
  const failure = useSignal<unknown>(undefined);

  async function download(): Promise<void> {
    if (isBusy.value) return;
    [isBusy.value, failure.value] = [true, undefined];
    try {
      const href = URL.createObjectURL(await (await request(`/v1/runs/${encodeURIComponent(id)}/export`)).blob());
      Object.assign(document.createElement("a"), { href, download: `case-${id}.json` }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_ADDRESS_MS);
    } catch (cause) {
      failure.value = cause;
    } finally {
      isBusy.value = false;
    }
  }

  return (
    <>
      <button
        class="button run-export"
        type="button"
        title={words.exportHint}
        aria-disabled={isBusy.value}
        onClick={() => void download()}
      >
        {words.export}
      </button>
      {failure.value !== undefined && (
        <p class="notice danger" role="alert">
          <strong>{words.notExported}</strong>{" "}
          <Explanation failure={failureOf(failure.value)} language={language.value} />
        </p>
      )}
    </>
  );
}
