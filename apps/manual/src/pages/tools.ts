import { connectBus, type Tool } from "@toolbus/bus";
import { manifests } from "@toolbus/examples";
import { installNats, startNats, testService } from "@toolbus/testkit";
import { z } from "zod";
import { type Field, fieldBlocks, fieldsOf, outlineOf, schemaOf } from "../fields.ts";
import { type Blocks, code, firstTime, type Page, prose } from "../markdown.ts";
import { docOf, evaluate, propertiesOf, sourcesWith, visit } from "../source.ts";

/** A worker opens its storage as it makes its tools, so this takes a NATS server. */
async function exampleTools(): Promise<Tool[]> {
  await installNats();
  const nats = await startNats();
  try {
    const own = manifests.flatMap(({ settings = [] }) => settings);
    const service = await testService("manual", { TOOLBUS_SAMPLE: "1" }, z.object({}), ...own);
    const bus = await connectBus({ servers: [nats.url], ...service });
    const lists = Promise.all(manifests.map((manifest) => manifest.tools({ bus, ...service })));
    return (await lists.finally(() => bus.close())).flat();
  } finally {
    await nats.close();
  }
}

/** By a tool's name, the doc comment above the line of its `defineTool`. */
function toolComments(): Map<unknown, string> {
  const comments = new Map<unknown, string>();
  for (const source of sourcesWith(/defineTool\(\{/)) {
    visit(source, {
      CallExpression(call) {
        if (call.callee.type !== "Identifier" || call.callee.name !== "defineTool") return;
        const name = propertiesOf(call).find((property) => property.name === "name");
        const start = call.start - (source.text.endsWith("return ", call.start) ? "return ".length : 0);
        if (name) comments.set(evaluate(source, name.value), docOf(source, { ...call, start }));
      },
    });
  }
  return comments;
}

export async function tools(): Promise<Page> {
  const comments = toolComments();
  const isNew = firstTime();
  const unexplained = ({ path, schema }: Field): boolean => isNew(`${path.split(".").at(-1)} ${schema.description}`);

  function toolBlocks(tool: Tool): Blocks {
    const { readOnlyHint, idempotentHint } = tool.annotations ?? {};
    const effect = readOnlyHint ? "Read-only" : idempotentHint ? "An idempotent write" : "A write";
    const [input, output] = [schemaOf(tool.inputSchema ?? {}), schemaOf(tool.outputSchema ?? {}, "output")];
    return [
      `## ${tool.name}`,
      `${effect}${tool.staff ? ", for staff" : ""}. ${prose(tool.description)}`,
      prose(comments.get(tool.name)),
      `Takes ${code(outlineOf(input))}.`,
      fieldBlocks(
        fieldsOf(input).filter((field) => !field.schema.description || unexplained(field)),
        "Input",
      ),
      `Gives ${code(outlineOf(output))}.`,
      fieldBlocks(
        fieldsOf(output).filter((field) => field.schema.description && unexplained(field)),
        "Output",
      ),
    ];
  }

  return {
    title: "The examples' tools",
    from: "their definitions and the comments above them",
    body: [
      "`?` marks an optional field. A field that several tools share is explained at the first. " +
        "`toolbus tools --json` prints the whole schemas.",
      (await exampleTools()).map(toolBlocks),
    ],
  };
}
