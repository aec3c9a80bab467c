// Apart from protocol.ts, so that a page can have them without zod, whose test for `eval` breaks its content policy.

/** Of the reason that is given with a rejection. */
export const MAX_REASON_CHARS = 2000;
