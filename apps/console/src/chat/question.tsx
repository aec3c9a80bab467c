import "./question.css";
import { useSignal } from "@preact/signals";
import type { PendingCall, Question } from "@toolbus/agent-client";
import { type Entry, type FieldReading, type FormField, formFieldsOf, readField } from "@toolbus/runtime/form";
import type { JSX } from "preact";
import { useId, useRef } from "preact/hooks";
import { say } from "../language.ts";
import { Icon } from "./icon.tsx";
import { Problem } from "./problem.tsx";
import { QuestionField } from "./question-field.tsx";
import type { Run } from "./run.ts";
import { WORDS } from "./words.ts";

interface Props {
  run: Run;
  call: PendingCall;
  question: Question;
  /** Its buttons are about to go, and the focus needs another place. */
  onDecided: () => void;
}

/** A box that is not ticked says no. */
const startOf = ({ kind, initial }: FormField): Entry => (kind === "boolean" ? String(initial === "true") : initial);

/** The form with which a tool's question is answered or declined. */
export function QuestionForm({ run, call, question, onDecided }: Props): JSX.Element {
  const words = say(WORDS);
  const id = useId();
  const buttons = useRef<HTMLDivElement>(null);
  const entries = useSignal<ReadonlyMap<string, Entry>>(new Map());
  const readings = useSignal<(FieldReading | undefined)[]>([]);
  const isSending = useSignal(false);
  const failure = useSignal<unknown>(undefined);
  const fields = formFieldsOf(question.requestedSchema);
  const entryOf = (field: FormField): Entry => entries.value.get(field.name) ?? startOf(field);

  async function send(decide: () => Promise<void>): Promise<void> {
    if (isSending.value) return;
    isSending.value = true;
    failure.value = undefined;
    try {
      await decide();
      onDecided();
    } catch (error) {
      failure.value = error;
      isSending.value = false;
      // The reason is shown above them, and Enter may have been pressed far up the form.
      requestAnimationFrame(() => buttons.current?.scrollIntoView({ block: "nearest" }));
    }
  }

  function submit(event: Event & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const controls = [...event.currentTarget.querySelectorAll(".field")].map((field) =>
      field.querySelector<HTMLInputElement>("input, select, textarea"),
    );
    // A browser gives a half-typed date or number as empty, which would leave it out unnoticed.
    const read = fields.map((field, at) => readField(field, controls[at]?.validity.badInput ? "?" : entryOf(field)));
    readings.value = read;
    const wrong = read.findIndex(({ problem }) => problem);
    if (wrong >= 0) return controls[wrong]?.focus();
    const content = Object.fromEntries(fields.map(({ name }, at) => [name, read[at]?.value]));
    void send(() => run.answer(call.id, content));
  }

  /** The second half of a double click may land on the next call, which has moved up into this one's place. */
  function ignoreSecondClick(event: MouseEvent): void {
    if (event.detail > 1) event.preventDefault();
  }

  return (
    <form class="card approval question" aria-labelledby={`${id}-title`} noValidate onSubmit={submit}>
      <h3 id={`${id}-title`}>
        <Icon name="question" /> {words.answerNeeded} <code>{call.name}</code>
      </h3>
      <p class="question-message" dir="auto">
        {question.message}
      </p>
      {fields.map((field, at) => (
        <QuestionField
          key={field.name}
          field={field}
          entry={entryOf(field)}
          problem={readings.value[at]?.problem}
          onEnter={(entry) => {
            entries.value = new Map(entries.value).set(field.name, entry);
            readings.value = readings.value.map((reading, index) => (index === at ? undefined : reading));
          }}
        />
      ))}
      {fields.length > 0 && <p class="muted">{words.answerHint}</p>}
      {failure.value !== undefined && <Problem title="notAnswered" cause={failure.value} language={run.language} />}
      <div ref={buttons} class="approval-buttons">
        <button class="button primary" type="submit" aria-disabled={isSending} onClick={ignoreSecondClick}>
          {fields.length > 0 ? words.submit : words.accept}
        </button>
        <button
          class="button"
          type="button"
          aria-disabled={isSending}
          onClick={({ detail: clicks }) => clicks < 2 && void send(() => run.decide(call.id, "reject"))}
        >
          {words.decline}
        </button>
      </div>
    </form>
  );
}
