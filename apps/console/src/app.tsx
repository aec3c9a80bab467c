import "./base.css";
import "./shell.css";
import { effect, signal } from "@preact/signals";
import { type Me, usualAssistant } from "@toolbus/agent-client";
import { type JSX, render } from "preact";
import { getJson, type Info, info } from "./api.ts";
import { assistant } from "./chat/composer.tsx";
import { ChatPage } from "./chat/index.tsx";
import { Header, theme } from "./header.tsx";
import { InboxPage } from "./inbox/index.tsx";
import { language, say } from "./language.ts";
import { me } from "./me.ts";
import { followAddress, route } from "./route.ts";
import { RunsPage } from "./runs/index.tsx";
import { apiKey, discardRevivedPage, isSigningOut, takeSignOutReason } from "./session.ts";
import { finishSignIn, SignIn } from "./sign-in.tsx";
import { ToolsPage } from "./tools/index.tsx";
import { WORDS } from "./words.ts";

const RETRY_MS = 2000;

const connection = signal<"connecting" | "failed" | "ready">("connecting");
const signedOutFor = takeSignOutReason();

const mustSignIn = (): boolean => (info.value.keysRequired || signedOutFor !== undefined) && !apiKey.value;

/** Also after signing in, since the assistants and the pages depend on who asks. */
async function connect(): Promise<void> {
  if (connection.peek() === "ready") connection.value = "connecting";
  try {
    info.value = await getJson("/v1/info");
    if (!mustSignIn()) me.value = await getJson<Me>("/v1/me");
    assistant.value = usualAssistant(info.value.assistants);
    connection.value = "ready";
  } catch {
    connection.value = "failed";
    setTimeout(() => void connect(), RETRY_MS);
  }
}

/** A stack that is being watched may have changed its assistants while the user was in an editor. */
async function refresh(): Promise<void> {
  if (connection.value !== "ready") return;
  info.value = await getJson<Info>("/v1/info").catch(() => info.value);
  if (!info.value.assistants.includes(assistant.value)) assistant.value = usualAssistant(info.value.assistants);
}

function Page(): JSX.Element | null {
  if (connection.value === "connecting" || isSigningOut.value) return null;
  if (connection.value === "failed") {
    return (
      <p class="notice danger unreachable" role="alert">
        {say(WORDS).unreachable}
      </p>
    );
  }
  if (mustSignIn()) return <SignIn reason={signedOutFor} onSignedIn={() => void connect()} />;
  const here = route.value;
  if (here.page === "runs") return <RunsPage filters={here.filters} runId={here.runId} />;
  if (here.page === "inbox") return <InboxPage />;
  return here.page === "tools" ? <ToolsPage /> : <ChatPage />;
}

effect(() => {
  document.documentElement.lang = language.value;
  document.documentElement.dataset.theme = theme.value;
  document.title = `${say(WORDS)[route.value.page]} · Toolbus`;
});
followAddress();
discardRevivedPage();
addEventListener("focus", () => void refresh());
void finishSignIn().then(connect);
render(
  <>
    <Header />
    <main>
      <Page />
    </main>
  </>,
  document.body,
);
