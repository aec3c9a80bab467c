import type { ZodError } from "zod";

/** A failure that the person running Toolbus can fix. Its message names the cause and the fix, and is shown alone. */
export class UserError extends Error {
  override name = "UserError";
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  if (isZodError(error))
    return error.issues.map(({ path, message }) => `${path.join(".") || "it"}: ${message}`).join("; ");
  return error instanceof Error ? error.message : String(error);
}

/** The first `code`, such as `ECONNREFUSED`, on an error or its causes. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return "code" in error && typeof error.code === "string" ? error.code : codeOf(error.cause);
}

/** Why a file cannot be read, in words that follow its name. `own` has a caller's words for some codes. */
export function whyUnreadable(error: unknown, own: Record<string, string> = {}): string {
  const reasons: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder", ...own };
  return reasons[codeOf(error) ?? ""] ?? messageOf(error);
}

const isZodError = (error: unknown): error is ZodError =>
  error instanceof Error && error.name === "ZodError" && "issues" in error;
