const MAX_COUNT = 99_999;
const MAX_SECONDS = 24 * 60 * 60;

/** What a worker's options may be, on the command line and in `toolbus.yaml` alike. */
export const RULES = {
  name: { pattern: /^[\w-]{1,64}$/, complaint: "must be at most 64 letters, digits, underscores and dashes" },
  prefix: {
    pattern: /^[A-Za-z_][\w-]{0,31}$/,
    complaint: "must be a letter, then at most 31 letters, digits, _ and -",
  },
  count: { max: MAX_COUNT, complaint: `must be a whole number from 1 to ${MAX_COUNT}` },
  seconds: { max: MAX_SECONDS, complaint: `must be a number of seconds, at most ${MAX_SECONDS}` },
};

/** `text` in the characters that a NATS service name allows. */
export function asWorkerName(text: string): string {
  const safe = text.replace(/[^\w-]/gu, (character) =>
    character < "\u0080" ? "-" : (character.codePointAt(0) ?? 0).toString(16),
  );
  return safe.slice(0, 64);
}
