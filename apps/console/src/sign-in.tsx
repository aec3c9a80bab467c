import { signal, useSignal } from "@preact/signals";
import { DETAIL_LABEL } from "@toolbus/agent-client";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { ApiFailure, failureOf, getJson, request } from "./api.ts";
import { language, say } from "./language.ts";
import { goToIssuer, type OidcClient, takeAnswer } from "./oidc.ts";
import { apiKey, mustAskWho, type SignOutReason } from "./session.ts";
import { WORDS } from "./words.ts";

/** `detail` is in the words of the issuer or the orchestrator. */
const accountProblem = signal<{ kind: "signInFailed" | "issuerUnreachable" | "needsHttps"; detail?: string }>();

/** Signs in, if the issuer has just sent the browser back. Never rejects. */
export async function finishSignIn(): Promise<void> {
  try {
    const token = await takeAnswer();
    if (!token) return;
    // A token that is refused from the start must show why, and not pass for an expired one.
    await request("/v1/models", { key: token });
    apiKey.value = token;
    mustAskWho.value = "";
  } catch (error) {
    const { error: code, error_description: description }: Record<string, unknown> = Object(error);
    const said = [description, code, failureOf(error).message].find((text) => typeof text === "string");
    accountProblem.value = { kind: "signInFailed", detail: said };
  }
}

function AccountSignIn({ client }: { client: OidcClient }): JSX.Element {
  const words = say(WORDS);
  const problem = accountProblem.value;

  function begin(): void {
    accountProblem.value = isSecureContext ? undefined : { kind: "needsHttps" };
    if (isSecureContext) goToIssuer(client).catch(() => (accountProblem.value = { kind: "issuerUnreachable" }));
  }

  return (
    <>
      {problem && (
        <p class="notice danger" role="alert">
          {words[problem.kind]}
          {problem.detail && (
            <small class="failure-detail">
              {DETAIL_LABEL[language.value]}
              <span lang="en">{problem.detail}</span>
            </small>
          )}
        </p>
      )}
      <button class="button primary" type="button" autofocus onClick={begin}>
        {words.withAccount}
      </button>
    </>
  );
}

interface Props {
  reason: SignOutReason | undefined;
  /** With a key. The issuer sends the browser back to a new page. */
  onSignedIn: () => void;
}

export function SignIn({ reason, onSignedIn }: Props): JSX.Element | null {
  const words = say(WORDS);
  /** Null where only keys sign in. */
  const client = useSignal<OidcClient | null | undefined>(undefined);
  const typed = useSignal("");
  const problem = useSignal<"wrongKey" | "unreachable" | undefined>(undefined);

  useEffect(() => {
    getJson<OidcClient | null>("/sign-in.json").then(
      (read) => (client.value = read),
      () => (client.value = null),
    );
  }, []);

  async function submit(): Promise<void> {
    const key = typed.value.trim();
    try {
      // A header cannot carry anything else.
      if (!/^[!-~]+$/.test(key)) throw new ApiFailure(401, "invalid_key", "");
      await request("/v1/models", { key });
      apiKey.value = key;
      onSignedIn();
    } catch (error) {
      problem.value = error instanceof ApiFailure && error.status === 401 ? "wrongKey" : "unreachable";
    }
  }

  if (client.value === undefined) return null;
  return (
    <form
      class="card sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
    >
      <h1>{words.signIn}</h1>
      {reason && !problem.value && !accountProblem.value && (
        <p class="notice warn" role="alert">
          {words[reason]}
        </p>
      )}
      {client.value && <AccountSignIn client={client.value} />}
      <p class="muted">
        {client.value ? words.orKey : words.keyNeeded} <code>toolbus keys create NAME</code>
      </p>
      <label for="key">{words.key}</label>
      <input
        id="key"
        type="password"
        autocomplete="off"
        autofocus={!client.value}
        required
        value={typed}
        onInput={(event) => (typed.value = event.currentTarget.value)}
      />
      {problem.value && (
        <p class="notice danger" role="alert">
          {words[problem.value]}
        </p>
      )}
      <button class={client.value ? "button" : "button primary"} type="submit">
        {client.value ? words.useKey : words.signIn}
      </button>
      <small class="muted">{words.keyKept}</small>
    </form>
  );
}
