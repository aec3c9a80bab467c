import type { Command as Declared, Manifest } from "@toolbus/bus";
import { manifests } from "@toolbus/examples";
import { VERSION } from "@toolbus/runtime/version";
import { Command, InvalidArgumentError, Option } from "commander";
import { once } from "./once.ts";
import { addOperatorCommands } from "./operator-commands.ts";
import { inProject } from "./project/location.ts";
import type { Run, SessionOptions } from "./session.ts";
import { shortName } from "./workers.ts";
import * as read from "./arguments.ts";

/** A project's help says nothing of the examples. */
const examples = (): readonly Manifest[] => (inProject() ? [] : manifests);

const sample = (): Option =>
  new Option("--sample", "use built-in sample data instead of the network").hideHelp(inProject());
const ASSISTANT = ["--assistant <name>", "whom to ask (default: the one called default, or else the first)"] as const;
const THREAD = ["--thread <id>", "continue this conversation", read.id] as const;

const WHICH_STACK = `
It joins the stack that answers at the orchestrator's address, Compose's too, or
starts one. With --sample it never joins a live one. Without a terminal, a run
that waits for approval or an answer is printed, and the exit code is 0.`;

const WHICH_NATS = `
It goes straight to NATS, and on the private server starts any worker that is
missing. Compose does not publish its NATS, so there run it with \`docker
compose exec mcp-bridge toolbus\`.`;

const WHICH_RUNS = `
It asks the running stack, where TOOLBUS_API_KEY sees only its own runs unless
it is staff's. With no stack it reads everyone's from NATS, and needs no model.`;

const EVALUATION = `
It needs no NATS and no worker. The exit code is 0 only if every case passes. A
file that cannot be read, or a model that fails in any try, makes its case an
error whatever its pass rate, and the other cases still run. With tracing on,
each try is a trace named evaluate.`;

const PROMPT_KEYS = `
At a field's prompt, here and in ask, chat and call:
  Enter      take the default, or leave out an optional field
  1,3        choose by number, label or value
  /clear     give an empty text or list in place of the default
  /decline   decline the question; the tool goes on
  Ctrl-D     leave the run waiting; with call, tell the tool that you cancelled
  Ctrl-C     cancel the run or the call
A boolean is y or n (是 or 否). A time without an offset is on your own clock.`;

const CONVENTIONS = `
Settings are environment variables, also read from .env in the working folder.
TOOLBUS_PROJECT, which .env cannot set, names a project's folder to work in
instead.

Answers go to stdout, and progress and logs to stderr. The exit code is 0 for
success, 1 for failure and 2 for wrong usage.`;

/** Runs a service, which logs what it does and ends on a signal. */
function serve(options: SessionOptions, run: Run): Promise<void> {
  return once({ logLevel: "info", ...options }, run);
}

function optionOf({ flags, description, choices, parse }: NonNullable<Declared["options"]>[number]): Option {
  const option = new Option(flags, description);
  if (!parse) return choices ? option.choices(choices) : option;
  return option.argParser((text, earlier) => {
    try {
      return parse(text, earlier);
    } catch (error) {
      throw error instanceof Error ? new InvalidArgumentError(error.message) : error;
    }
  });
}

function addManifestCommands(program: Command, { commands }: Manifest): void {
  if (!commands) return;
  const group = program.command(commands.name).description(commands.description);
  for (const declared of commands.list) {
    const command = group.command(declared.name).description(declared.description);
    for (const { usage, description } of declared.arguments ?? []) command.argument(usage, description);
    for (const option of declared.options ?? []) command.addOption(optionOf(option));
    const run: Run = async (session) =>
      declared.run((await import("./operator.ts")).commandContext(session), command.args, command.opts());
    command.action(() => once({}, run));
  }
}

function addAgentCommands(program: Command): void {
  program
    .command("ask")
    .description("ask one question and watch the steps")
    .argument("<question...>", "in Chinese or English", read.question)
    .option(...ASSISTANT)
    .option(...THREAD)
    .addOption(sample())
    .option(
      "--json",
      "print one object: status, answer, model, runId, threadId, traceId, steps, and any pending, unverified and tokens",
    )
    .addHelpText("after", WHICH_STACK)
    .action((words: string[], options) =>
      once(options, async (session) => (await import("./commands/ask.ts")).ask(session, words.join(" "), options)),
    );

  program
    .command("chat")
    .description("hold a conversation, a question on each line")
    .option(...ASSISTANT)
    .option(...THREAD)
    .addOption(sample())
    .option("--json", "print one JSON object for each answer")
    .addHelpText("after", WHICH_STACK)
    .action((options) => once(options, async (session) => (await import("./commands/chat.ts")).chat(session, options)));

  const decisions = {
    approve: "approve the calls that a run is waiting on, and show the rest of it",
    reject: "reject the calls that a run is waiting on, or decline their questions, and show the rest of it",
  };
  for (const [verb, description] of Object.entries(decisions)) {
    const command = program
      .command(verb)
      .description(description)
      .argument("<run>", "the run's id", read.id)
      .option(
        "--call <id>",
        "only this call, and not whatever is open, so that a script can retry; may be repeated",
        read.ids,
      )
      .addOption(sample())
      .option("--json", "print one JSON object")
      .addHelpText("after", WHICH_STACK)
      .action((runId: string, options) =>
        once(options, async (session) =>
          (await import("./commands/approve.ts")).decide(session, runId, verb === "approve", options),
        ),
      );
    if (verb === "reject") command.option("--reason <text>", "why, which the assistant is told");
  }

  program
    .command("answer")
    .description("answer the question that a tool asked in a run, and show the rest of it")
    .argument("<run>", "the run's id", read.id)
    .argument(
      "[json]",
      "the answer, as a JSON object ({} if it has no fields); without it, each field is prompted for",
      read.jsonObject,
    )
    .option("--call <id>", "the id of the question to answer; needed when several are open", read.id)
    .addOption(sample())
    .option("--json", "print one JSON object")
    .addHelpText("after", PROMPT_KEYS)
    .action((runId: string, content, options) =>
      once(options, async (session) => (await import("./commands/answer.ts")).answer(session, runId, content, options)),
    );
}

function addRunsCommands(program: Command): void {
  const load = (): Promise<typeof import("./commands/runs.ts")> => import("./commands/runs.ts");
  const runs = program.command("runs").description("look at past runs, and turn one into a test case");
  const which = ["[run]", "the run's id (default: the latest)", read.id] as const;
  const statuses = ["queued", "running", "awaiting_approval", "done", "cancelled", "failed"];

  runs
    .command("list")
    .description("list the latest runs")
    .option("--limit <n>", "how many to list", read.upTo(5000), 20)
    .addOption(new Option("--status <status>", "only those with this status").choices(statuses))
    .option("--json", "print them as JSON")
    .addHelpText("after", WHICH_RUNS)
    .action((options) => once({}, async (session) => (await load()).list(session, options)));

  runs
    .command("show")
    .description("show a run's question, steps and answer")
    .argument(...which)
    .option("--json", "print one JSON object, with every result whole")
    .addHelpText("after", WHICH_RUNS)
    .action((id: string | undefined, options) =>
      once({}, async (session) => (await load()).show(session, id, options)),
    );

  runs
    .command("export")
    .description("print a run as a case for `toolbus eval`, in JSON")
    .argument(...which)
    .addHelpText("after", WHICH_RUNS)
    .action((id: string | undefined) => once({}, async (session) => (await load()).exportRun(session, id)));

  program
    .command("eval")
    .description("put test cases to the model, and answer its calls from their files, so that no tool runs")
    .argument("<file...>", "cases, in JSON or YAML")
    .option("--repeat <n>", "try each case this often, up to 1000, and print its pass rate", read.upTo(1000), 1)
    .option("--min-pass <percent>", "the pass rate that each case needs", read.percent, 100)
    .option("--junit <file>", "also write a JUnit report, with one test for each file")
    .addHelpText("after", EVALUATION)
    .action((files: string[], options, command: Command) => {
      // As in `--junit cases/*.json`, where the shell makes the first case the report.
      if (/\.(json|ya?ml)$/i.test(options.junit ?? ""))
        command.error(`error: --junit would overwrite ${options.junit}. Name an XML file`);
      return once({}, async (session) => (await import("./commands/eval.ts")).evaluate(session, files, options));
    });
}

function addWorkerCommand(program: Command): void {
  const which = inProject()
    ? (["[which]", "a worker of toolbus.yaml, or the path of a module (default: all the workers)"] as const)
    : (["<which>", `${manifests.map(shortName).join(", ")}, or the path of your own module`] as const);
  const defaults = examples().flatMap((each) =>
    each.concurrency ? `, for ${shortName(each)} ${each.concurrency}` : [],
  );
  program
    .command("worker")
    .description("run one replica of a worker")
    .argument(which[0], which[1])
    .option("--name <name>", "what replicas of your module are called (default: the file's name)")
    .option("--concurrency <n>", `how many calls it runs at once (default: 64${defaults.join("")})`, read.concurrency)
    .addOption(sample())
    .action((name: string | undefined, options) =>
      serve(options, async (session) => (await import("./commands/worker.ts")).worker(session, name, options)),
    );
}

function addHostCommand(program: Command): void {
  program
    .command("host")
    .description("serve existing MCP servers as workers")
    .usage("[options] (-- <command...> | --url <url> | --config <file>)")
    .argument("[command...]", "the server's command line")
    .option("--url <url>", "a Streamable HTTP or SSE server")
    .option("--header <'name: value'>", "send that server this header; may be repeated", read.headers)
    .option("--config <file>", "an MCP client's JSON file with mcpServers")
    .option("--name <name>", "what replicas of the server are called (default: made from its command)", read.name)
    .option("--prefix <text>", "put this before each tool's and prompt's name", read.prefix)
    .option("--concurrency <n>", "how many calls a server gets at once (default: 64)", read.concurrency)
    .option("--timeout <seconds>", "how long a call may take (default: 60)", read.seconds)
    .option("--env <name[=value]>", "give the server a variable; may be repeated", read.variables)
    .option("--no-questions", "tell the server that its client takes no elicitation and no sampling")
    .addOption(
      new Option("--revision <date>", "the revision of MCP to speak to it").choices(["2025-11-25", "2026-07-28"]),
    )
    .option("--stateful", "give each MCP session, else each thread, else each caller, a child of its own")
    .option("--max-sessions <n>", "how many such children a replica runs (default: 16)", read.concurrency)
    .option("--idle <seconds>", "how long such a child lasts without a call (default: 900)", read.seconds)
    .addHelpText(
      "after",
      `
Every caller of a URL acts with its --header. Give replicas that start
differently one --name, and a server whose tools' names are taken a --prefix.
Roots and tasks do not cross.

--config takes command, args, env, envFile, cwd, url, headers and disabled, and
Toolbus's own prefix, worker (the name), stateful, questions and revision. Paths
are from the file's folder, or the one above .vscode or .cursor. \${env:NAME},
\${NAME:-default}, \${workspaceFolder} and \${userHome} are filled in.

Stateful children share the disk, and tools that one adds are not served. After
a child is lost, the next result has _meta["toolbus/restarted"].`,
    )
    .action((words: string[], options, command: Command) => {
      if ([words[0], options.url, options.config].filter(Boolean).length !== 1) {
        command.error(
          "error: give either a command, as in `toolbus host -- node server.js`, or --url URL, or --config FILE",
        );
      }
      if (options.header && !options.url)
        command.error('error: --header goes with --url. In a config file, give an entry "headers"');
      if (options.env && options.url)
        command.error("error: --env is for a command. Give a URL's server --header instead");
      return serve({}, async (session) => (await import("./commands/host.ts")).host(session, words, options));
    });
}

export function createProgram(): Command {
  const program = new Command("toolbus")
    .description("Write an agent's tool once, and call it from any MCP client or agent.")
    .version(VERSION)
    .addHelpText("after", CONVENTIONS)
    .showHelpAfterError("Add --help for usage.")
    .exitOverride();

  program
    .command("init")
    .description("write a new project into a folder, and overwrite nothing")
    .argument("<dir>", "the folder, which need not exist")
    .action(async (dir: string) => (await import("./commands/init.ts")).init(dir));

  program
    .command("up")
    .description("run the whole stack on this machine, without Docker, and print its addresses")
    .option("--watch", "load each change to toolbus.yaml and its modules")
    .addOption(sample())
    .addHelpText(
      "after",
      `
With --watch, a worker's new version serves before the old one leaves, so a
module must hold no port or lock. Its memory, child programs and sessions start
afresh. While a file is broken, the last good version serves. A run takes a
changed assistant when it starts or resumes. Toolbus's own settings need a
restart.`,
    )
    .action((options) => serve(options, async (session) => (await import("./commands/up.ts")).up(session, options)));

  addAgentCommands(program);
  addRunsCommands(program);

  program
    .command("tools")
    .description("list the tools and their replicas")
    .addOption(sample())
    .option("--json", "print the definitions as JSON")
    .addHelpText("after", WHICH_NATS)
    .action((options) =>
      once(options, async (session) => (await import("./commands/tools.ts")).tools(session, options)),
    );

  program
    .command("call")
    .description("call one tool, with no model and no approval, and exit with 1 if it fails")
    .argument("<tool>", "its name, as `toolbus tools` lists it")
    .argument("[json]", "the arguments, as a JSON object", read.jsonObject)
    .addOption(sample())
    .option("--json", "print the MCP result")
    .addHelpText("after", WHICH_NATS)
    .action((tool: string, args, options) =>
      once(options, async (session) => (await import("./commands/call.ts")).call(session, tool, args, options)),
    );

  program
    .command("bridge")
    .description("run the bridge, which serves the tools to MCP clients")
    .option("--stdio", "serve one client over stdin and stdout")
    .option("--tool-search", "with --stdio: list a search tool in place of every tool")
    .addOption(sample())
    .action((options) =>
      serve(options, async (session) => (await import("./commands/bridge.ts")).bridge(session, options)),
    );

  program
    .command("orchestrator")
    .description("run the agent, its HTTP API and the console")
    .addOption(sample())
    .action((options) =>
      serve(options, async (session) => (await import("./commands/orchestrator.ts")).orchestrator(session)),
    );

  addWorkerCommand(program);
  addHostCommand(program);
  for (const manifest of examples()) addManifestCommands(program, manifest);
  addOperatorCommands(program);

  program
    .command("doctor")
    .description("check NATS, the workers, the keys, the model, each outside service and the trace endpoint")
    .action(() => once({}, async (session) => (await import("./commands/doctor.ts")).doctor(session)));

  program
    .command("serve-replica", { hidden: true })
    .action(async () => (await import("./project/replica.ts")).serveReplica());

  program
    .command("keep-nats <folder> <binary>", { hidden: true })
    .action(async (folder: string, binary: string) => (await import("@toolbus/local-nats")).keepNats(folder, binary));

  return program;
}
