// The commands with which an operator looks after the callers of a stack.
import type { Command } from "commander";
import * as read from "./arguments.ts";
import { addBackupCommands } from "./backup-commands.ts";
import { once } from "./once.ts";

function addKeysCommands(program: Command): void {
  const load = (): Promise<typeof import("./commands/keys.ts")> => import("./commands/keys.ts");
  const keys = program.command("keys").description("manage the API keys of the bridge and the orchestrator");

  keys
    .command("create")
    .description("print a new key; after the first, every HTTP caller needs one")
    .argument("<name>", "who or what the key is for")
    .option("--tools <a,b>", "the only tools that it may list and call", read.names)
    .option("--prompts <a,b>", "the only prompts that it may get (with --tools, the default is none)", read.names)
    .option(
      "--resources <uri,uri*>",
      "the only resources that it may read (with --tools, the default is none)",
      read.names,
    )
    .option("--rate <N/min>", "its tool calls and agent runs a minute, for all replicas together", read.rate)
    .option("--customer <id>", "the only customer whose data it may see")
    .option("--assistants <a,b>", "the only assistants that it may ask", read.names)
    .option("--daily-tokens <n>", "the model's tokens that its runs may use in a day (UTC)", read.upTo(10 ** 12))
    .option("--for-users", "a backend's key, which acts as the user that it names in the header Toolbus-User")
    .option("--staff", "let it read every run, decide staff approvals, and call the tools for staff")
    .addHelpText(
      "after",
      `
The key is printed once, and cannot be edited. --tools holds in runs and nested
calls too, so also name the tools that those tools call. A tool for staff that
it names is allowed, unless the key acts for a user or customer. A resource that
ends in * is a beginning, and admits no . or .. step. --customer goes with
neither --staff nor --for-users.

--rate counts tool calls, prompts, reads, subscriptions and runs in any 60
seconds. A run counts once, and a batch is taken or refused whole.
--daily-tokens can be overshot by one model call for each run in progress. A
backend's users share both.`,
    )
    .action(async (name: string, { rate, ...limits }, command: Command) => {
      const { grantSchema } = await import("@toolbus/access");
      const grant = grantSchema.safeParse({ name, perMinute: rate, ...limits });
      if (!grant.success) return command.error(`error: ${grant.error.issues[0]?.message}`);
      await once({}, async (session) => (await load()).createKey(session, grant.data));
    });

  keys
    .command("list")
    .description("list the keys that work, and their limits")
    .option("--json", "print them as JSON")
    .action((options) => once({}, async (session) => (await load()).listKeys(session, options)));

  keys
    .command("revoke")
    .description("stop a key from working, within a second")
    .argument("<name>", "as `toolbus keys list` shows it")
    .addHelpText(
      "after",
      `
A running tool call finishes, and a run fails as key_revoked at its next call.`,
    )
    .action((name: string) => once({}, async (session) => (await load()).revokeKey(session, name)));
}

function addEventsCommand(program: Command): void {
  program
    .command("events")
    .description("print the audit log, oldest first")
    .option("--type <pattern>", "only events of this type, in which * stands for any text")
    .option("--since <time>", "only those of the last 30m, 12h, 7d and so on", read.durationMs)
    .option("--follow", "go on printing each new event")
    .option("--json", "print each as a CloudEvent, on a line of its own")
    .action((options) => once({}, async (session) => (await import("./commands/events.ts")).events(session, options)));
}

function addUsageCommand(program: Command): void {
  program
    .command("usage")
    .description("print tool calls, runs and the model's tokens")
    .option("--by <a,b>", "group by any of day, key, user and assistant (default: all but day)", read.usageLabels)
    .option("--since <time>", "from a day (UTC), given as 2030-01-31 or as 12h, 7d and so on (default: 30d)", read.day)
    .option("--json", "print it as JSON")
    .addHelpText(
      "after",
      `
Usage is kept for 90 days. Calls are those that a bridge took, whatever came of
them: not "toolbus call", nor one tool's call to another. A run counts when it
first ends, pauses or is handed over. Tokens are as the model reported them, for
failed runs too. For a reply without a count they are estimated, one for every 4
bytes of text, which is low for Chinese. All OIDC tokens share the key (oidc).`,
    )
    .action((options) => once({}, async (session) => (await import("./commands/usage.ts")).usage(session, options)));
}

function addUsersCommands(program: Command): void {
  const load = (): Promise<typeof import("./commands/users.ts")> => import("./commands/users.ts");
  const users = program.command("users").description("export or erase all that is stored about one user or customer");
  const id = ["<id>", "a Toolbus-User, a token's sub, or a customer", read.person] as const;

  users
    .command("export")
    .description("print all that is stored about a person, as one JSON document")
    .argument(...id)
    .addHelpText(
      "after",
      `
It has version (1), keys, threads, usage, events and workers, under every key
and issuer. An id with an @ matches in any letter case. Where a token's user and
customer differ, each needs a command of its own. Runs' logs hold tools' results
and staff's decisions, so read it before you pass it on.`,
    )
    .action((person: string) => once({}, async (session) => (await load()).exportUser(session, person)));

  users
    .command("erase")
    .description("erase all that is stored about a person, for good, and revoke that customer's keys")
    .argument(...id)
    .addHelpText(
      "after",
      `
It does not ask first. It stops the person's runs, and leaves usage totals
without them. It does not reach traces, logs, backups, what your tools, webhooks
and model provider keep, what staff did, or others' runs that mention the
person. MCP subscriptions and cached replies expire in 7 days. Runs of a key
that was revoked before there was an audit log expire with their threads.`,
    )
    .action((person: string) => once({}, async (session) => (await load()).eraseUser(session, person)));
}

export function addOperatorCommands(program: Command): void {
  addKeysCommands(program);
  addEventsCommand(program);
  addUsageCommand(program);
  addUsersCommands(program);
  addBackupCommands(program);
}
