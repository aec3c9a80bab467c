import { type Entry, explainProblem, type FieldProblem, type FormField } from "@toolbus/runtime/form";
import type { JSX } from "preact";
import { useId } from "preact/hooks";
import { language, say } from "../language.ts";
import { LineInput } from "../tools/field-input.tsx";
import { WORDS } from "../tools/words.ts";

interface Props {
  field: FormField;
  entry: Entry;
  problem: FieldProblem | undefined;
  onEnter: (entry: Entry) => void;
}

/** A `datetime-local` takes no offset, so a default is shown on the reader's clock. */
function onLocalClock(text: string): string {
  const instant = new Date(/(Z|[+-]\d\d:\d\d)$/i.test(text) ? text : Number.NaN);
  return new Date(instant.getTime() - instant.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 19) ?? text;
}

function Control({ id, field, entry, problem, onEnter }: Props & { id: string }): JSX.Element {
  const { kind, required, min, max } = field;
  const text = String(entry);
  const described = { id, "aria-describedby": `${id}-hint ${id}-problem`, "aria-invalid": problem !== undefined };
  const common = {
    ...described,
    required,
    value: text,
    onInput: (event: { currentTarget: { value: string } }) => onEnter(event.currentTarget.value),
  };
  switch (kind) {
    case "boolean":
      return (
        <input
          {...described}
          type="checkbox"
          checked={text === "true"}
          onChange={(event) => onEnter(String(event.currentTarget.checked))}
        />
      );
    case "choices":
      return (
        <>
          {field.choices.map((choice) => (
            <label key={choice.text} class="question-choice">
              <input
                type="checkbox"
                checked={[entry].flat().includes(choice.text)}
                onChange={({ currentTarget: { checked } }) => {
                  const others = [entry].flat().filter((each) => each !== choice.text);
                  onEnter(checked ? [...others, choice.text] : others);
                }}
              />
              <bdi>{choice.label}</bdi>
            </label>
          ))}
        </>
      );
    case "choice":
      return (
        <select {...common}>
          {!field.initial && <option value="">{say(WORDS).notSet}</option>}
          {field.choices.map((choice) => (
            <option key={choice.text} value={choice.text}>
              {choice.label}
            </option>
          ))}
        </select>
      );
    case "integer":
    case "number":
      return (
        <input
          {...common}
          type="number"
          min={min?.toString()}
          max={max?.toString()}
          step={kind === "integer" ? 1 : "any"}
        />
      );
    case "date":
      return <input {...common} type="date" />;
    case "date-time":
      return <input {...common} type="datetime-local" value={onLocalClock(text)} />;
    case "email":
      return <input {...common} type="email" />;
    case "uri":
      return <input {...common} type="url" />;
    case "text":
      return <LineInput {...common} />;
  }
}

export function QuestionField(props: Props): JSX.Element {
  const { field, problem } = props;
  const { kind } = field;
  const id = useId();
  // Neither a box nor a list with no minimum can be left unanswered.
  const isNeeded = field.required && kind !== "boolean" && (kind !== "choices" || Boolean(field.min));
  const name = (
    <div>
      {kind === "boolean" && <Control {...props} id={id} />}
      {kind === "choices" ? (
        <bdi id={id} class="question-legend">
          {field.label}
        </bdi>
      ) : (
        <label for={id} dir="auto">
          {field.label}
        </label>
      )}
      {isNeeded && <small class="field-required">{say(WORDS).required}</small>}
    </div>
  );
  const group = { role: "group", "aria-labelledby": id, "aria-describedby": `${id}-hint ${id}-problem` } as const;
  return (
    <div class="field" {...(kind === "choices" && group)}>
      {name}
      {kind !== "boolean" && <Control {...props} id={id} />}
      <small id={`${id}-hint`} class="muted" dir="auto">
        {field.description}
      </small>
      {problem && (
        <p id={`${id}-problem`} class="notice danger" role="alert">
          {explainProblem(problem, language.value)}
        </p>
      )}
    </div>
  );
}
