import { useSignal } from "@preact/signals";
import { type ApprovalView, askerOf } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { getJson, request } from "../api.ts";
import { Approval } from "../chat/approval.tsx";
import { language, say } from "../language.ts";
import type { Page } from "../paged-list.ts";
import { hrefOf, queryOf } from "../route.ts";
import { Started } from "../runs/facts.tsx";
import { Section } from "./section.tsx";
import { WORDS } from "./words.ts";

const PAGE_SIZE = 20;

type Verb = "approve" | "reject";

async function readApprovals(cursor: string | undefined, signal: AbortSignal): Promise<Page<ApprovalView>> {
  const path = `/v1/approvals?${queryOf({ limit: PAGE_SIZE, cursor })}`;
  const { approvals, nextCursor } = await getJson<{ approvals: ApprovalView[]; nextCursor?: string }>(path, { signal });
  return { items: approvals, nextCursor };
}

function WaitingRun({ approval }: { approval: ApprovalView }): JSX.Element {
  const words = say(WORDS);
  const { runId, title, assistant, requestedAt, pending } = approval;
  const entry = useRef<HTMLElement>(null);
  const decided = useSignal(new Map<string, Verb>());

  async function decide(id: string, verb: Verb, reason?: string): Promise<void> {
    await request(`/v1/runs/${encodeURIComponent(runId)}/${verb}`, { body: { calls: [id], reason } });
    decided.value = new Map(decided.value).set(id, verb);
  }

  return (
    <article ref={entry} class="inbox-entry" aria-label={title} tabIndex={-1}>
      <p class="inbox-quote" dir="auto">
        {title}
      </p>
      <p class="turn-marks">
        <bdi>{askerOf(approval)}</bdi> <span>{assistant}</span> <Started at={requestedAt} />
        <a href={hrefOf({ page: "runs", filters: {}, runId })}>{words.openRun}</a>
      </p>
      {pending.map((call) => {
        const verb = decided.value.get(call.id);
        return verb ? (
          <p key={call.id} class="notice" role="status">
            {words.decided[verb]} <code>{call.name}</code>
          </p>
        ) : (
          <Approval
            key={call.id}
            run={{ language: language.value, decide }}
            call={call}
            onDecided={() => entry.current?.focus()}
          />
        );
      })}
    </article>
  );
}

export function ApprovalsSection(): JSX.Element {
  const words = say(WORDS);
  return (
    <Section title={words.approvals} empty={words.noApprovals} readPage={readApprovals}>
      {(approval) => <WaitingRun key={approval.runId} approval={approval} />}
    </Section>
  );
}
