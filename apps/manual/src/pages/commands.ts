import { createProgram } from "@toolbus/cli/program";
import type { Command } from "commander";
import { described } from "../faults.ts";
import { type Blocks, code, codes, firstTime, type Page, prose, sentence } from "../markdown.ts";

const nameOf = (command: Command): string =>
  command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

/** What `addHelpText("after", …)` added, which commander gives away only by printing it. */
function textAfter(command: Command): string {
  let printed = "";
  command.configureOutput({
    writeOut: (text) => (printed += text),
    getOutHelpWidth: () => 80,
    getOutHasColors: () => false,
  });
  command.outputHelp();
  const text = printed.slice(command.helpInformation().length).trim();
  // Indented lines are laid out by hand.
  return /^ /m.test(text) ? `\`\`\`text\n${text}\n\`\`\`` : text.split("\n\n").map(prose).join("\n\n");
}

/** The commands that do something, without those that only group others. */
function commandsUnder(parent: Command): Command[] {
  const visible = parent.createHelp().visibleCommands(parent);
  return parent.commands
    .filter((command) => visible.includes(command))
    .flatMap((command) => (command.commands.length > 0 ? commandsUnder(command) : [command]));
}

/** Its arguments and options, each with its choices and its default. */
function termsOf(command: Command): { term: string; text: string }[] {
  const help = command.createHelp();
  const terms = [
    ...command.registeredArguments.map((each) => ({ each, term: each.name(), text: help.argumentDescription(each) })),
    ...command.options.map((each) => ({ each, term: each.flags, text: help.optionDescription(each) })),
  ];
  for (const { each, term } of terms) described(`${nameOf(command)} ${term}`, each.description);
  return terms;
}

export function commands(): Page {
  const program = createProgram();
  const all = commandsUnder(program);
  const isNew = firstTime();

  function commandBlocks(command: Command): Blocks {
    const name = nameOf(command);
    const terms = termsOf(command);
    const fresh = terms.filter(({ term, text }) => isNew(`${term} ${text}`));
    const known = terms.filter((each) => !fresh.includes(each)).map(({ term }) => term);
    const after = textAfter(command);
    const first = all.find((other) => textAfter(other) === after) ?? command;
    return [
      `## ${code(`${name} ${command.usage().replace("[options]", "").trim()}`.trim())}`,
      [
        sentence(described(name, command.description())),
        known.length > 0 && `Takes ${codes(known)}, as above.`,
        after && first !== command && `The note on ${code(nameOf(first))} holds here too.`,
      ]
        .filter(Boolean)
        .join(" "),
      fresh.map(({ term, text }) => `- ${code(term)}: ${prose(text)}`).join("\n"),
      first === command ? after : "",
    ];
  }

  return { title: "Commands", from: "each command's `--help`", body: [textAfter(program), all.map(commandBlocks)] };
}
