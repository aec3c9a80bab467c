// Apart from protocol.ts, so that a page can have them without zod, whose test for `eval` breaks its content policy.

/** @limit The reason for a rejection. A longer one gets 400. */
export const MAX_REASON_CHARS = 2000;
