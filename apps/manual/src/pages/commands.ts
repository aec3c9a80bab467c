import { createProgram } from "@toolbus/cli/program";
import type { Command } from "commander";
import { described } from "../faults.ts";
import { type Blocks, code, type Page, prose, table } from "../markdown.ts";

const nameOf = (command: Command): string => (command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name());

/** What `addHelpText("after", …)` added, which commander gives away only by printing it. */
function textAfter(command: Command): string {
  let printed = "";
  command.configureOutput({ writeOut: (text) => (printed += text), getOutHelpWidth: () => 80, getOutHasColors: () => false });
  command.outputHelp();
  const text = printed.slice(command.helpInformation().length).trim();
  // Indented lines are laid out by hand.
  return /^ /m.test(text) ? `\`\`\`text\n${text}\n\`\`\`` : prose(text);
}

function commandsUnder(parent: Command): Blocks {
  const help = parent.createHelp();
  return parent.commands.filter((command) => help.visibleCommands(parent).includes(command)).map((command) => {
    if (command.commands.length > 0) return commandsUnder(command);
    const name = nameOf(command);
    const row = (term: string, description: string, whole: string): string[] => {
      described(`${name} ${term}`, description);
      return [code(term), prose(whole)];
    };
    const rows = [
      ...command.registeredArguments.map((each) => row(each.name(), each.description, help.argumentDescription(each))),
      ...command.options.map((each) => row(each.flags, each.description, help.optionDescription(each))),
    ];
    return [
      `## ${name}`,
      `${code(`${name} ${command.usage().replace("[options]", "")}`.replace(/ +/g, " ").trim())}: ${prose(described(name, command.description()))}.`,
      table(["Takes", "Meaning"], rows),
      textAfter(command),
    ];
  });
}

export function commands(): Page {
  const program = createProgram();
  return { title: "Commands", from: "each command's `--help`", body: [textAfter(program), commandsUnder(program)] };
}
