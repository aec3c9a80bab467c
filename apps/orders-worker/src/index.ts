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
  arguments: [
    {
      usage: "<file>",
      description:
        "or - for standard input. Its orders replace those with the same number, and none is removed. One that upsert_order has changed is kept, unless the file has it further along or holds an order placed on a later day than that change",
    },
  ],
  options: [
    { flags: "--dry-run", description: "check the file and store nothing; it cannot tell which orders would be kept" },
    {
      flags: "--skip-invalid",
      description: "import the valid orders even if others are not; one bad row leaves out its whole order",
    },
    {
      flags: "--overwrite",
      description:
        "take the file as newer than every change that upsert_order has made, even to an earlier status or a smaller refund",
    },
    {
      flags: "--map <field=column>",
      description:
        "read a field from this column, such as order_id=Ref; total=@4 is the fourth, shipping= reads none, and status= goes by the dates alone",
      parse: parsePairs,
    },
    {
      flags: "--status <word=status>",
      description: "what a status in the file means, such as packed=paid",
      parse: parsePairs,
    },
    { flags: "--currency <code>", description: "the currency where the file names none, and what $, ¥ or 元 means" },
    {
      flags: "--refunds <state>",
      description: "whether the total already has refunds deducted",
      choices: ["deducted", "separate"],
    },
    {
      flags: "--tax <state>",
      description: "whether prices include tax, in a file with no total; in USD and CAD it is added by default",
      choices: ["included", "added"],
    },
    {
      flags: "--per <field=whose>",
      description:
        "whether shipping, refunded, discount, tax or surcharge is each row's or the order's, such as discount=row",
      parse: parsePairs,
    },
    { flags: "--trust-total", description: "take each total as paid, even where its parts do not add up to it" },
    { flags: "--date-order <order>", description: "how to read 03/04/2026", choices: ["dmy", "mdy", "ymd"] },
    { flags: "--decimal <mark>", description: "the decimal mark", choices: [".", ","] },
    {
      flags: "--encoding <name>",
      description:
        "such as gbk, big5 or windows-1252, where the guess is wrong, as it can be with little Chinese text or a damaged byte; a byte order mark outranks it",
    },
    { flags: "--sheet <name>", description: "the workbook's sheet" },
  ],
  run: async (context, [file = ""], options) =>
    (await import("./commands/import.ts")).importOrders(context, file, options),
};

const returnsCommand: Command<ShopSettings> = {
  name: "returns",
  description: "list the returns and cancellations that customers have requested, and their decisions",
  options: [{ flags: "--json", description: "print the stored records as JSON, each with its state and what is due" }],
  run: async (context, _args, options) => (await import("./commands/returns.ts")).listReturns(context, options),
};

export const orders: Manifest<ShopSettings> = {
  name: "orders-worker",
  settings: [shopSettings],
  tools: async (context) => (await import("./worker.ts")).ordersTools(context),
  customerData: async (context) => (await import("./customer-data.ts")).customerData(context),
  commands: { name: "orders", description: "manage a shop's orders", list: [importCommand, returnsCommand] },
};
