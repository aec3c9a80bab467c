import { type Block, explainCall, type ToolTrial } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { ResultView } from "../cards/index.tsx";
import { language, say } from "../language.ts";
import { duration, figure } from "./figures.ts";
import { WORDS } from "./words.ts";

/** @limit What the console's tools page shows of each text in a result. */
const MAX_SHOWN_CHARS = 100_000;
/** @limit The parts of a result that the console's tools page shows. */
const MAX_SHOWN_BLOCKS = 100;

export function Listing({ title, content, isOpen }: { title: string; content: string; isOpen: boolean }): JSX.Element {
  return (
    <details class="trial-listing" open={isOpen}>
      <summary>{title}</summary>
      {/* Focusable, so that the keyboard can scroll it. */}
      <pre tabIndex={0}>{content.slice(0, MAX_SHOWN_CHARS)}</pre>
      {content.length > MAX_SHOWN_CHARS && <small class="muted">{say(WORDS).cut}</small>}
    </details>
  );
}

/** An image or a sound, from a `data:` address, where even an SVG can load and run nothing. Other files are named. */
function Attachment({ block: { mimeType = "", uri, bytes, data } }: { block: Block }): JSX.Element {
  const words = say(WORDS);
  const [isBroken, setBroken] = useState(false);
  const [type, kind] = /^(image|audio)\/[\w.+-]+/i.exec(mimeType)?.map((part) => part.toLowerCase()) ?? [];
  const shown = data && !isBroken ? kind : undefined;
  const media = { src: `data:${type};base64,${data}`, onError: () => setBroken(true) };
  const facts = [uri, mimeType, words.bytes(figure(bytes)), !shown && words.notShown];
  return (
    <figure class="trial-file">
      {shown === "image" && <img {...media} alt={words.image} />}
      {shown === "audio" && <audio {...media} controls aria-label={words.sound} />}
      <figcaption class="muted">{facts.filter(Boolean).join(" · ")}</figcaption>
    </figure>
  );
}

/** JSON writes a line break as `\n`, so the texts of several lines in `value` that `shown` lacks are listed as well. */
function passagesIn(value: unknown, shown: string, path: string[] = []): [name: string, passage: string][] {
  if (typeof value === "string") return value.includes("\n") && !shown.includes(value) ? [[path.join("."), value]] : [];
  return Object.entries(value ?? {}).flatMap(([name, inner]) => passagesIn(inner, shown, [...path, name]));
}

export function TrialResult({ name, trial }: { name: string; trial: ToolTrial }): JSX.Element {
  const words = say(WORDS);
  const { text, content = [{ type: "text", text }], data, isError, code, durationMs, replica } = trial;
  const explanation = explainCall(code, language.value);
  const passages = useMemo(() => passagesIn(data, text.slice(0, MAX_SHOWN_CHARS)), [data, text]);
  return (
    <section class="trial-result" aria-label={words.result}>
      <p class="trial-facts">
        <span class={isError ? "badge danger" : "badge ok"}>{isError ? words.failed : words.succeeded}</span>
        {code && <code>{code}</code>}
        <span>{duration(durationMs)}</span>
        {replica && (
          <span>
            {words.replica} <code>{replica}</code>
          </span>
        )}
      </p>
      {explanation && <p class="notice danger">{explanation}</p>}
      <ResultView name={name} text={text} data={data} isError={isError} />
      {content
        .slice(0, MAX_SHOWN_BLOCKS)
        .map((block) =>
          block.type === "text" ? (
            block.text && <Listing title={words.text} content={block.text} isOpen />
          ) : (
            <Attachment block={block} />
          ),
        )}
      {passages.slice(0, MAX_SHOWN_BLOCKS).map(([title, passage]) => (
        <Listing title={title} content={passage} isOpen />
      ))}
      {Math.max(content.length, passages.length) > MAX_SHOWN_BLOCKS && <small class="muted">{words.cut}</small>}
      {data && <Listing title={words.data} content={JSON.stringify(data, null, 2)} isOpen={!text} />}
    </section>
  );
}
