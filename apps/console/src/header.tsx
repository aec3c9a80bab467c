import type { JSX } from "preact";
import { info } from "./api.ts";
import { exampleWords } from "./cards/examples.ts";
import { language, LANGUAGE_NAMES, languageFor, say } from "./language.ts";
import { me } from "./me.ts";
import { preference } from "./preference.ts";
import { hrefOf, type Route, route } from "./route.ts";
import { RulesBadge } from "./rules-badge.tsx";
import { apiKey, signOut } from "./session.ts";
import { WORDS } from "./words.ts";

export const theme = preference("theme", (stored) =>
  (stored ? stored === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "dark" : "light",
);

const SUN =
  "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM12 2v2m0 16v2M2 12h2m16 0h2M5 5l1.4 1.4m11.2 11.2L19 19M5 19l1.4-1.4M17.6 6.4 19 5";
const MOON = "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z";

/** So that a look at another page does not lose the conversation. */
let lastChat: Route = { page: "chat" };

export function Header(): JSX.Element {
  const words = say(WORDS);
  const { sample, model } = info.value;
  const isDark = theme.value === "dark";
  if (route.value.page === "chat") lastChat = route.value;
  const pages: Route[] = [lastChat, { page: "runs", filters: {} }, { page: "tools" }];
  if (me.value?.staff) pages.push({ page: "inbox" });
  const name = me.value?.user ?? me.value?.name;

  return (
    <header class="top">
      <span class="brand">
        <img src="favicon.svg" alt="" width="24" height="24" />
        <span>Toolbus</span>
      </span>
      <nav aria-label={words.pages}>
        {pages.map((to) => (
          <a key={to.page} href={hrefOf(to)} aria-current={route.value.page === to.page ? "page" : undefined}>
            {words[to.page]}
          </a>
        ))}
      </nav>
      <span class="marks">
        {sample && (
          <span class="badge warn" title={exampleWords()?.sampleHint}>
            {words.sample}
          </span>
        )}
        {model === "rules" && <RulesBadge />}
        {model && model !== "rules" && <span class="badge">{model}</span>}
        {name && (
          <bdi class="badge accent" title={words.signedInAs}>
            {name}
          </bdi>
        )}
      </span>
      <select
        aria-label={words.language}
        value={language}
        onChange={(event) => (language.value = languageFor(event.currentTarget.value))}
      >
        {Object.entries(LANGUAGE_NAMES).map(([tag, name]) => (
          <option key={tag} value={tag} lang={tag}>
            {name}
          </option>
        ))}
      </select>
      <button
        class="button quiet"
        type="button"
        aria-label={isDark ? words.toLight : words.toDark}
        onClick={() => (theme.value = isDark ? "light" : "dark")}
      >
        <svg viewBox="0 0 24 24" width="18" height="18" aria-hidden="true">
          <path d={isDark ? SUN : MOON} />
        </svg>
      </button>
      {apiKey.value && (
        <button class="button quiet sign-out" type="button" onClick={() => signOut()}>
          {words.signOut}
        </button>
      )}
    </header>
  );
}
