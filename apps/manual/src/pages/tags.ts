// The pages that are gathered from tags in doc comments, all over the source.
import { eventSchema } from "@toolbus/bus";
import { z } from "zod";
import { fail, unique } from "../faults.ts";
import { fieldBlocks, schemaOf } from "../fields.ts";
import { type Blocks, code, link, number, type Page, prose, sections, table } from "../markdown.ts";
import {
  constantNamed,
  constantsOf,
  docOf,
  evaluate,
  parseSource,
  type Source,
  sourcesWith,
  visit,
} from "../source.ts";
import { commentedFields } from "./protocol.ts";

const FORMS = {
  limit: { usage: "TEXT", pattern: /^(?<text>.+)$/ },
  error: { usage: "CODE TEXT", pattern: /^(?<name>[\w-]+) (?<text>.+)$/ },
  event: { usage: "TYPE TEXT", pattern: /^(?<name>[\w-]+(\.[\w-]+)*(\.\*)?) (?<text>.+)$/ },
  route: { usage: "PATH TEXT", pattern: /^(?<name>\/\S*) (?<text>.+)$/ },
  stored: { usage: "NAME VERSION TEXT", pattern: /^(?<name>\S+) (?<version>\d+) (?<text>.+)$/ },
};
const TAG = new RegExp(`@(${Object.keys(FORMS).join("|")})\\b`);

interface Tag {
  source: Source;
  place: string;
  /** Where the code under its comment starts. */
  subject: number;
  name: string;
  version: string;
  text: string;
}

export const taggedSources = (): Source[] => sourcesWith(TAG);

function tagsOf(sources: Source[], kind: keyof typeof FORMS): Tag[] {
  const { usage, pattern } = FORMS[kind];
  return sources.flatMap((source) => {
    const found = source.comments.flatMap(({ place, subject, tags }) =>
      tags
        .filter(({ tag }) => tag === kind)
        .map((tag) => {
          const {
            name = "",
            version = "",
            text = "",
          } = pattern.exec(tag.text)?.groups ?? fail(place, `write @${kind} ${usage}`);
          return { source, place, subject, name, version, text };
        }),
    );
    if (found.length < source.text.split(new RegExp(`@${kind}\\b`)).length - 1)
      fail(source.path, `each @${kind} must begin a line of a doc comment`);
    return found;
  });
}

/** Whether a file has `name` as a string or a key, or builds it in a template. After `.*`, anything may follow. */
function hasLiteral(source: Source, name: string): boolean {
  const words: string[] = [];
  const templates: string[][] = [];
  visit(source, {
    Literal: ({ value }) => void words.push(String(value)),
    Property: ({ key }) => {
      if (key.type === "Identifier") words.push(key.name);
    },
    TemplateLiteral: ({ quasis }) => void templates.push(quasis.map(({ value }) => value.raw)),
  });
  const all = [...words, ...templates.flat()];
  if (name.endsWith(".*")) return all.some((word) => word.startsWith(name.slice(0, -1)));
  return (
    all.includes(name) ||
    templates.some(([start]) => start && name.startsWith(start) && words.includes(name.slice(start.length)))
  );
}

/** Tags whose name the code must bear out. */
export function namedTags(sources: Source[], kind: "error" | "event" | "route"): Tag[] {
  const tags = unique(tagsOf(sources, kind));
  for (const { source, place, name } of tags)
    if (!hasLiteral(source, name)) fail(place, `this file does not have ${name}`);
  return tags;
}

/** By the ending of a name: its units, the largest first. */
const UNITS: [RegExp, Record<string, number>][] = [
  [/(_MS|Ms)$/, { days: 86_400_000, h: 3_600_000, min: 60_000, s: 1000, ms: 1 }],
  [/(_S|_SECONDS|Seconds)$/, { days: 86_400, h: 3600, min: 60, s: 1 }],
  [/(_MINUTES|Minutes)$/, { h: 60, min: 1 }],
  [/(_DAYS|Days)$/, { days: 1 }],
  [/(BYTES|[Bb]ytes)$/, { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10, bytes: 1 }],
  [/(CHARS|[Cc]hars)$/, { characters: 1 }],
  [/(_KM|Km)$/, { km: 1 }],
];

/** In the largest unit that leaves a whole number, by the first of `names` that has one. */
function amount(value: number, ...names: string[]): string {
  const [units = {}] = names.flatMap((name) => UNITS.filter(([ending]) => ending.test(name)).map(([, each]) => each));
  const all = Object.entries(units);
  const [unit, size] = all.find(([, each]) => value % each === 0) ?? all.at(-1) ?? ["", 1];
  return `${number(value / size)} ${unit === "days" && value === size ? "day" : unit}`.trim();
}

const limitSchema = z.union([z.number(), z.record(z.string(), z.number())]);

function limitRow({ source, place, subject, text }: Tag): string[] {
  const { name, value } =
    constantsOf(source).find(({ statement }) => statement.start === subject) ??
    fail(place, "@limit belongs above a top-level const");
  const limit =
    limitSchema.safeParse(evaluate(source, value)).data ??
    fail(place, `${name} must be a number, or an object of numbers`);
  const shown =
    typeof limit === "number"
      ? amount(limit, name)
      : Object.entries(limit)
          .map(([key, each]) => `${code(key)} ${amount(each, key, name)}`)
          .join(", ");
  return [prose(text), shown, link(code(name), source.path)];
}

const byPackage = (tags: Tag[], header: string[], rowOf: (tag: Tag) => string[]): Blocks =>
  sections(
    tags,
    ({ source }) => source.path.split("/")[1] ?? "",
    (group) => table(header, group.map(rowOf)),
  );

const namedRow = ({ name, source, text }: Tag): string[] => [link(code(name), source.path), prose(text)];

export function limits(sources: Source[]): Page {
  return {
    title: "Limits",
    from: "`@limit` comments and the constants under them",
    body: byPackage(tagsOf(sources, "limit"), ["Limit", "Value", "Constant"], limitRow),
  };
}

export function errors(sources: Source[]): Page {
  return {
    title: "Error codes",
    from: "`@error` comments",
    body: table(
      ["Code", "Meaning"],
      namedTags(sources, "error")
        .toSorted((a, b) => (a.name < b.name ? -1 : 1))
        .map(namedRow),
    ),
  };
}

export function events(sources: Source[]): Page {
  const source = parseSource("libs/bus/src/event.ts");
  const declared = constantNamed(source, "eventSchema");
  return {
    title: "Events",
    from: `\`@event\` comments and ${link("event.ts", source.path)}`,
    body: [
      "## Types",
      table(["Type", "Meaning"], namedTags(sources, "event").map(namedRow)),
      "## Fields",
      prose(docOf(source, declared.statement)),
      fieldBlocks(commentedFields(source, declared.value, schemaOf(eventSchema))),
    ],
  };
}

export function storage(sources: Source[]): Page {
  const rowOf = ({ name, source, version, text }: Tag): string[] => [
    link(code(name), source.path),
    version,
    prose(text),
  ];
  return {
    title: "Stored data",
    from: "`@stored` comments",
    body: byPackage(unique(tagsOf(sources, "stored")), ["Name", "Version", "Holds"], rowOf),
  };
}
