import { useSignal } from "@preact/signals";
import { MAX_REASON_CHARS, type PendingCall } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { useId } from "preact/hooks";
import { say } from "../language.ts";
import { me } from "../me.ts";
import { Icon } from "./icon.tsx";
import { Problem } from "./problem.tsx";
import type { Run } from "./run.ts";
import { usePreview } from "./use-preview.ts";
import { WORDS } from "./words.ts";

/** Characters that are invisible or reorder their neighbours are spelled out, so that what is read is what will run. */
function spelled(value: unknown): string {
  const text = typeof value === "string" && value.trim() ? value : JSON.stringify(value, undefined, 2);
  return text.replaceAll(/\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

interface Props {
  run: Pick<Run, "language" | "decide">;
  call: PendingCall;
  /** Its buttons are about to go, and the focus needs another place. */
  onDecided: () => void;
}

export function Approval({ run, call, onDecided }: Props): JSX.Element {
  const words = say(WORDS);
  const titleId = useId();
  const isSending = useSignal(false);
  const failure = useSignal<unknown>(undefined);
  const hasChanged = useSignal(false);
  const reason = useSignal("");
  const isForStaff = call.approver === "staff";
  const mayApprove = !isForStaff || me.value?.staff === true;
  const { preview, stillHolds } = usePreview(call);

  async function decide(verb: "approve" | "reject", { detail: clicks }: MouseEvent): Promise<void> {
    // The second half of a double click may land on the next call, which has moved up into this one's place.
    if (isSending.value || clicks > 1) return;
    isSending.value = true;
    failure.value = undefined;
    try {
      hasChanged.value = verb === "approve" && !(await stillHolds());
      if (!hasChanged.value) {
        await run.decide(call.id, verb, (verb === "reject" && reason.value) || undefined);
        return onDecided();
      }
    } catch (error) {
      failure.value = error;
    }
    isSending.value = false;
  }

  return (
    <div class="card approval" role="group" aria-labelledby={titleId}>
      <h3 id={titleId}>
        <Icon name="shield" /> {mayApprove ? words.approvalNeeded : words.waitsForStaff} <code>{call.name}</code>
      </h3>
      {preview && (
        <div aria-live="polite">{preview === "loading" ? <p class="muted">{words.previewing}</p> : preview.view}</div>
      )}
      <p class="muted">{mayApprove ? words.approvalHint : words.staffHint}</p>
      <dl>
        {Object.entries(call.arguments).map(([name, value]) => (
          <div key={name}>
            <dt>{spelled(name)}</dt>
            <dd>{spelled(value)}</dd>
          </div>
        ))}
      </dl>
      {isForStaff && mayApprove && (
        <label class="reason">
          {words.reasonForRejecting}
          <input
            dir="auto"
            maxLength={MAX_REASON_CHARS}
            value={reason}
            onInput={(event) => (reason.value = event.currentTarget.value)}
          />
        </label>
      )}
      {hasChanged.value && (
        <p class="notice warn" role="alert">
          {words.termsChanged}
        </p>
      )}
      {failure.value !== undefined && <Problem title="notDecided" cause={failure.value} language={run.language} />}
      <div class="approval-buttons">
        {(mayApprove ? (["approve", "reject"] as const) : (["reject"] as const)).map((verb) => (
          <button
            class={verb === "approve" ? "button primary" : "button"}
            type="button"
            aria-disabled={isSending}
            onClick={(event) => void decide(verb, event)}
          >
            {words[mayApprove ? verb : "withdraw"]}
          </button>
        ))}
      </div>
    </div>
  );
}
