import { checkIssuer } from "../doctor/issuer-check.ts";
import { checkProxies, checkServices } from "../doctor/service-checks.ts";
import { checkStack } from "../doctor/stack-checks.ts";
import type { Session } from "../session.ts";

/** The checks run together, and each is printed as soon as those before it are. */
export async function doctor(session: Session): Promise<boolean> {
  let healthy = true;
  const { settings } = session;
  for (const check of [
    ...checkProxies(settings),
    ...checkStack(session),
    ...checkIssuer(settings),
    ...(await checkServices(session)),
  ]) {
    const { status, subject, text } = await check;
    process.stdout.write(`${status.padEnd(5)} ${subject.padEnd(14)} ${text}\n`);
    healthy &&= status !== "FAIL";
  }
  return healthy;
}
