import { signal } from "@preact/signals";
import type { JSX, RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { info } from "../api.ts";
import { exampleWords } from "../cards/examples.ts";
import { submits } from "../keyboard.ts";
import { say } from "../language.ts";
import { Icon } from "./icon.tsx";
import { WORDS } from "./words.ts";

/** These outlive the page, so that a look at the tools loses neither. */
export const draft = signal("");
export const assistant = signal("");

interface Props {
  field: RefObject<HTMLTextAreaElement | null>;
  isBusy: boolean;
  onSend: () => void;
  onStop: () => void;
}

export function Composer({ field, isBusy, onSend, onStop }: Props): JSX.Element {
  const words = say(WORDS);
  const { assistants: names = {}, placeholder = words.placeholder } = exampleWords() ?? {};
  const text = draft.value;

  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = "auto";
    if (text) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [field, text]);

  function onKeyDown(event: KeyboardEvent): void {
    if (!submits(event)) return;
    event.preventDefault();
    onSend();
  }

  function onClick(event: MouseEvent): void {
    // The second half of a double click on Send would land on Stop.
    if (event.detail > 1) return;
    if (isBusy) onStop();
    else onSend();
  }

  return (
    <div class="composer">
      <textarea
        ref={field}
        rows={1}
        dir="auto"
        enterkeyhint="send"
        aria-label={words.yourQuestion}
        aria-describedby="composer-hint"
        placeholder={placeholder}
        value={text}
        onInput={(event) => (draft.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="composer-bar">
        <label for="assistant">{words.assistant}</label>
        <select id="assistant" value={assistant} onChange={(event) => (assistant.value = event.currentTarget.value)}>
          {info.value.assistants.map((name) => (
            <option key={name} value={name}>
              {Object.hasOwn(names, name) ? names[name] : name}
            </option>
          ))}
        </select>
        <small id="composer-hint">{words.keys}</small>
        {/* One button for both, so that it keeps the focus. */}
        <button
          class={isBusy ? "button" : "button primary"}
          type="button"
          aria-disabled={!isBusy && !text.trim()}
          onClick={onClick}
        >
          <Icon name={isBusy ? "stop" : "up"} /> {isBusy ? words.stop : words.send}
        </button>
      </div>
    </div>
  );
}
