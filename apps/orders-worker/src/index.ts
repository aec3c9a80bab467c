import type { Command, Manifest } from "@toolbus/bus";
import { type ShopSettings, shopSettings } from "./settings.ts";

export type { ShopSettings };

/** Collects `A=B`, from a repeated flag or separated by commas. A comma with no `=` after it belongs to the text. */
function parsePairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const pairs = text.split(/(?<==[^,]*),(?=[^,=]+=)/).map((pair): [string, string] => {
    const [, name, value] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
    if (!name?.trim() || value === undefined) throw new Error("It must be NAME=VALUE.");
    return [name.trim(), value.trim()];
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

const importCommand: Command<ShopSettings> = {
  name: "import",
  description: "load a shop's export: CSV, TSV, xlsx or JSON",
  arguments: [{ usage: "<file>", description: "or - for standard input" }],
  options: [
    { flags: "--dry-run", description: "check the file and store nothing" },
    { flags: "--skip-invalid", description: "import the valid orders even if others are not" },
    { flags: "--overwrite", description: "take the file as newer than every change that upsert_order has made" },
    {
      flags: "--map <field=column>",
      description: "read a field from this column, such as order_id=Ref",
      parse: parsePairs,
    },
    {
      flags: "--status <word=status>",
      description: "what a status in the file means, such as packed=paid",
      parse: parsePairs,
    },
    { flags: "--currency <code>", description: "the currency, where the file names none" },
    {
      flags: "--refunds <state>",
      description: "whether the total already has refunds deducted",
      choices: ["deducted", "separate"],
    },
    {
      flags: "--tax <state>",
      description: "whether prices include tax, in a file with no total",
      choices: ["included", "added"],
    },
    {
      flags: "--per <field=whose>",
      description: "whether an amount is each row's or the order's, such as discount=row",
      parse: parsePairs,
    },
    { flags: "--trust-total", description: "take each total as paid, even where its parts do not add up to it" },
    { flags: "--date-order <order>", description: "how to read 03/04/2026", choices: ["dmy", "mdy", "ymd"] },
    { flags: "--decimal <mark>", description: "the decimal mark", choices: [".", ","] },
    { flags: "--encoding <name>", description: "such as gbk, big5 or windows-1252" },
    { flags: "--sheet <name>", description: "the workbook's sheet" },
  ],
  run: async (context, [file = ""], options) =>
    (await import("./commands/import.ts")).importOrders(context, file, options),
};

const returnsCommand: Command<ShopSettings> = {
  name: "returns",
  description: "list the returns and cancellations that customers have requested, and their decisions",
  options: [{ flags: "--json", description: "print them as JSON" }],
  run: async (context, _args, options) => (await import("./commands/returns.ts")).listReturns(context, options),
};

export const orders: Manifest<ShopSettings> = {
  name: "orders-worker",
  settings: [shopSettings],
  tools: async (context) => (await import("./worker.ts")).ordersTools(context),
  customerData: async (context) => (await import("./customer-data.ts")).customerData(context),
  commands: { name: "orders", description: "manage a shop's orders", list: [importCommand, returnsCommand] },
};
