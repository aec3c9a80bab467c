import type { Command } from "commander";
import { once } from "./once.ts";

const BACKUP_HELP = `
It holds every store but the caches, with all that was stored before it began.
Work in progress is caught as a crash would leave it, and goes on after a restore.
What is deleted meanwhile may be in it. The file has secrets and users' data,
unencrypted, and gets mode 600 unless your shell makes it.
A pipe that stalls for a few seconds, as at a password prompt, can fail it.

  (umask 077; docker compose exec -T mcp-bridge toolbus backup - > toolbus.backup)`;

const RESTORE_HELP = `
It checks the whole file first, in a copy for which NATS needs room. NATS must be
no older than the backup's minor version. Running services stop work, and exit
when it is done: Compose and Kubernetes start them again, and elsewhere you do.
If it is interrupted, run it again. No service starts until then.

Unfinished runs and triggers go on, so a write or a webhook may be repeated.
Threads and events keep their age, so those that are past their TTL expire.
Keys revoked and users erased since come back. A backup from before the first
key leaves the stack open, unless TOOLBUS_REQUIRE_KEYS or an issuer is set.

  kubectl exec -i deploy/toolbus-mcp-bridge -- toolbus restore - < toolbus.backup`;

export function addBackupCommands(program: Command): void {
  const load = (): Promise<typeof import("./commands/backup.ts")> => import("./commands/backup.ts");

  program
    .command("backup")
    .description("write all stored data to one file, while the stack runs")
    .argument("<file>", "replaced only once the backup is whole; - is stdout")
    .addHelpText("after", BACKUP_HELP)
    .action((file: string) => once({}, async (session) => (await load()).backUp(session, file)));

  program
    .command("restore")
    .description("load a backup into a new stack, on one NATS node or several")
    .argument("<file>", "what `toolbus backup` wrote; - is stdin")
    .option("--overwrite", "delete the data that is there, also in stores that the backup lacks")
    .addHelpText("after", RESTORE_HELP)
    .action((file: string, options) => once({}, async (session) => (await load()).restore(session, file, options)));
}
