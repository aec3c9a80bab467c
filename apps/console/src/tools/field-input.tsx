import "./field.css";
import type { ComponentProps, JSX } from "preact";
import { useId } from "preact/hooks";
import { submits } from "../keyboard.ts";
import { say } from "../language.ts";
import type { Field, Problem } from "./fields.ts";
import { WORDS } from "./words.ts";

const MAX_ROWS = 12;

interface Props {
  field: Field;
  /** Nothing until the field is touched. */
  entered: string | undefined;
  problem?: Problem;
  onEnter: (text: string | undefined) => void;
}

export function FieldInput(props: Props): JSX.Element {
  const { field, entered, problem, onEnter } = props;
  const words = say(WORDS);
  const id = useId();
  return (
    <div class="field">
      <div>
        <label for={id}>
          <code>{field.name}</code>
        </label>
        {field.kind === "json" && <small class="muted">JSON</small>}
        {field.required && <small class="field-required">{words.required}</small>}
        {field.example && (
          <label class="trial-include">
            <input
              type="checkbox"
              aria-label={words.includeField(field.name)}
              checked={Boolean(entered?.trim())}
              onChange={(event) => onEnter(event.currentTarget.checked ? field.example : undefined)}
            />
            {words.include}
          </label>
        )}
      </div>
      <Control {...props} id={id} />
      <small id={`${id}-hint`} class="muted">
        {field.description}
      </small>
      {problem && (
        <p class="notice danger" role="alert">
          {words.problems[problem]}
        </p>
      )}
    </div>
  );
}

function submitOnEnter(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (!submits(event)) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

const rowsFor = (text: string, least: number): number => Math.min(Math.max(text.split("\n").length, least), MAX_ROWS);

/** Few schemas say that a text may have several lines, and an `input` would join them. */
export function LineInput(props: ComponentProps<"textarea"> & { value: string }): JSX.Element {
  return <textarea {...props} rows={rowsFor(props.value, 1)} enterkeyhint="go" onKeyDown={submitOnEnter} />;
}

function Control({ id, field, entered, problem, onEnter }: Props & { id: string }): JSX.Element {
  const { kind, required, min, max } = field;
  const text = entered ?? field.example ?? field.initial;
  const common = {
    id,
    required,
    value: text,
    "aria-describedby": `${id}-hint`,
    "aria-invalid": problem !== undefined,
    onInput: (event: { currentTarget: { value: string } }) => onEnter(event.currentTarget.value),
  };
  switch (kind) {
    case "choice":
      return (
        <select {...common}>
          <option value="">{say(WORDS).notSet}</option>
          {field.choices?.map((choice) => (
            <option key={choice.text} value={choice.text}>
              {choice.label}
            </option>
          ))}
        </select>
      );
    case "json":
      return <textarea {...common} class="trial-json" rows={rowsFor(text, 3)} spellcheck={false} />;
    case "lines":
      return <textarea {...common} rows={rowsFor(text, 3)} />;
    case "integer":
    case "number":
      return <input {...common} type="number" min={min} max={max} step={kind === "integer" ? 1 : "any"} />;
    case "date":
      return <input {...common} type="date" />;
    case "line":
      return <LineInput {...common} />;
  }
}
