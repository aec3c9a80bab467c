import { signal } from "@preact/signals";
import { preference, storedPreference } from "./preference.ts";

export const inThisTab = (): Storage => sessionStorage;

/** A key or an access token. Kept for this tab alone, so closing it signs out. */
export const apiKey = preference<string>("key", (stored) => stored ?? "", inThisTab);

/** Counts sign-outs, so that an address in the tab's history can be told from the last person's. */
export const visit = preference<string>("visit", (stored) => stored ?? "0", inThisTab);

/** Someone signed out in this browser, so the issuer must not take the next person for them. */
export const mustAskWho = preference<"" | "yes">("askWho", (stored) => (stored ? "yes" : ""));

const REASONS = ["keyRefused", "keysTurnedOn", "signInExpired"] as const;
export type SignOutReason = (typeof REASONS)[number];

const reason = preference<string>("signedOut", (stored) => stored ?? "", inThisTab);

/** Why the page that this one replaced signed out, if it was not asked to. */
export function takeSignOutReason(): SignOutReason | undefined {
  const taken = REASONS.find((each) => each === reason.peek());
  reason.value = "";
  return taken;
}

export const isSigningOut = signal(false);

/** Loads the page afresh, which is the one sure way to leave nothing in it for the next person. */
export function signOut(why?: SignOutReason): void {
  if (isSigningOut.peek()) return;
  isSigningOut.value = true;
  apiKey.value = "";
  reason.value = why ?? "";
  visit.value = String(Number(visit.peek()) + 1);
  if (!why) mustAskWho.value = "yes";
  // A navigation would leave this page in the back-forward cache. Whoever only ran out of time comes back to their place.
  history.replaceState(null, "", location.pathname + (why === "signInExpired" ? location.hash : ""));
  location.reload();
}

/** Back can revive an earlier page of this tab whole, with a key that has since been signed out. */
export function discardRevivedPage(): void {
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted || (storedPreference("key", inThisTab) ?? "") === apiKey.peek()) return;
    isSigningOut.value = true;
    location.reload();
  });
}
