import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { info } from "../api.ts";
import { ReturnsSection } from "../cards/returns-section.tsx";
import { Icon } from "../chat/icon.tsx";
import { say } from "../language.ts";
import { me } from "../me.ts";
import { ApprovalsSection } from "./approvals.tsx";
import { WORDS } from "./words.ts";
import "./inbox.css";

/** Nothing moves until it is refreshed, so that a click cannot land on an entry that has just arrived. */
export function InboxPage(): JSX.Element {
  const words = say(WORDS);
  const revision = useSignal(0);
  const isStaff = me.value?.staff === true;
  return (
    <div class="page inbox">
      <div class="inbox-head">
        <div>
          <h1>{words.title}</h1>
          <p class="muted">{isStaff ? words.intro : words.staffOnly}</p>
        </div>
        {isStaff && (
          <button class="button" type="button" onClick={() => revision.value++}>
            <Icon name="refresh" /> {words.refresh}
          </button>
        )}
      </div>
      {isStaff && <ApprovalsSection key={`approvals ${revision.value}`} />}
      {isStaff && info.value.examples && <ReturnsSection key={`returns ${revision.value}`} />}
    </div>
  );
}
