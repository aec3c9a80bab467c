import { usualAssistant } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { info } from "../api.ts";
import { exampleWords } from "../cards/examples.ts";
import { say } from "../language.ts";
import { hrefOf } from "../route.ts";
import { WORDS as PAGE_WORDS } from "../words.ts";
import { assistant as chosen } from "./composer.tsx";
import { WORDS } from "./words.ts";

function FirstSteps(): JSX.Element {
  // Another assistant may have a model of its own.
  const lacksModel = info.value.model === "rules" && chosen.value === usualAssistant(info.value.assistants);
  return (
    <>
      {lacksModel && <p class="notice warn">{say(PAGE_WORDS).noModelHint}</p>}
      <a href={hrefOf({ page: "tools" })}>{say(WORDS).toTools}</a>
    </>
  );
}

/** `onAsk` is also told which built-in assistant has the example's tools. */
export function Welcome({ onAsk }: { onAsk: (question: string, assistant: string) => void }): JSX.Element {
  const words = say(WORDS);
  const questions = exampleWords()?.questions;
  return (
    <div class="welcome">
      <h1>{words.welcome}</h1>
      <p class="muted">{words.pitch}</p>
      {questions ? (
        <ul aria-label={words.examplesLabel}>
          {questions.map(({ assistant, topic, question }) => (
            <li key={topic}>
              <button class="card" type="button" onClick={() => onAsk(question, assistant)}>
                <small>{topic}</small> {question}
              </button>
            </li>
          ))}
        </ul>
      ) : (
        <FirstSteps />
      )}
    </div>
  );
}
