import { manifests } from "@toolbus/examples";
import { orchestratorSettings } from "@toolbus/orchestrator/settings";
import { readSettings, SETTING_GROUPS, type SettingsSchema } from "@toolbus/runtime/settings";
import { parse } from "yaml";
import { z } from "zod";
import { described, unique } from "../faults.ts";
import { fieldsOf, rangeOf, schemaOf } from "../fields.ts";
import { code, link, type Page, prose, sections, table } from "../markdown.ts";
import { read } from "../source.ts";

const composeSchema = z.object({
  services: z.record(z.string(), z.object({ environment: z.record(z.string(), z.coerce.string()).optional() })),
});

function composeUse(): (name: string) => string {
  const text = read("docker-compose.yml");
  const services = Object.values(composeSchema.parse(parse(text, { merge: true })).services);
  return (name) => {
    if (text.includes(`\${${name}:-`)) return "yes";
    return services.some(({ environment }) => environment?.[name]) ? "fixed" : "no";
  };
}

/** As it would be written in `.env`. */
function written(value: unknown): string {
  return typeof value === "boolean" ? String(Number(value)) : [value].flat().join(" ");
}

export function settings(): Page {
  const examples = new Set(manifests.flatMap(({ settings: own = [] }) => own));
  const groups: (readonly [string, SettingsSchema])[] = [
    ...Object.entries(SETTING_GROUPS).map(([group, shape]) => [group, z.object(shape)] as const),
    ["The agent", orchestratorSettings],
    ...[...examples].map((schema) => ["The examples", schema] as const),
  ];
  const inCompose = composeUse();
  const all = groups.flatMap(([group, schema]) => {
    const unset: Record<string, unknown> = readSettings({}, schema);
    return fieldsOf(schemaOf(schema)).map((field) => ({
      group,
      ...field,
      fallback: field.schema.default ?? unset[field.path],
    }));
  });
  // Several services may read one variable. One of them describes it.
  const explained = unique(
    all.filter(({ schema }) => schema.description).map((each) => ({ ...each, name: each.path, place: each.group })),
  );
  for (const { path } of all)
    described(`The setting ${path}`, explained.find(({ name }) => name === path)?.schema.description);
  return {
    title: "Settings",
    from: `the settings' schemas and ${link("docker-compose.yml", "docker-compose.yml")}`,
    body: [
      "Settings are environment variables, also read from `.env` in the working folder. The environment wins, an empty " +
        "value counts as unset, and a switch is `1` or `0`. The Compose column says whether Compose takes a setting " +
        "from `.env`, or has a fixed value for it. Each Compose file lists the variables that only it reads.",
      sections(
        explained,
        ({ group }) => group,
        (group) =>
          table(
            ["Setting", "Default", "Compose", "Meaning"],
            group.map(({ path, schema, fallback }) => [
              code(path),
              written(fallback) && code(written(fallback)),
              inCompose(path),
              [prose(schema.description), rangeOf(schema) && `(${rangeOf(schema)})`].join(" ").trim(),
            ]),
          ),
      ),
    ],
  };
}
