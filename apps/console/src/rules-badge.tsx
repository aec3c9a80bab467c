import type { JSX } from "preact";
import { info } from "./api.ts";
import { say } from "./language.ts";
import { WORDS } from "./words.ts";

/** For the model called `rules`, which can answer the examples' questions and none of a project's. */
export function RulesBadge(): JSX.Element {
  const words = say(WORDS);
  const [label, hint] = info.value.examples ? [words.rules, words.rulesHint] : [words.noModel, words.noModelHint];
  return (
    <span class="badge warn" title={hint}>
      {label}
    </span>
  );
}
