import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { connectCaller, LEGACY, MODERN, NODE, onNats, referenceServer, twoBridges } from "./mcp.fixture.ts";

// Each server gets the same requests directly, and as a worker behind two bridges that take turns.

const call = (name, args = {}) => ["tools/call", { name, arguments: args }];
const complete = (ref, name, value, context) => ["completion/complete", { ref, argument: { name, value }, context }];
const TEAM = { type: "ref/prompt", name: "completable-prompt" };
const GRAPH = "memory://knowledge-graph";

const SERVERS = {
  everything: () => ({
    args: [],
    requests: [
      ["instructions"],
      ["prompts/list"],
      ["resources/list"],
      ["resources/templates/list"],
      ["prompts/get", { name: "simple-prompt" }],
      ["prompts/get", { name: "args-prompt", arguments: { city: "臺北" } }],
      ["prompts/get", { name: "args-prompt", arguments: {} }],
      ["prompts/get", { name: "resource-prompt", arguments: { resourceType: "Text", resourceId: "2" } }],
      complete(TEAM, "department", "E"),
      complete(TEAM, "name", "", { arguments: { department: "Sales" } }),
      complete({ type: "ref/resource", uri: "demo://resource/dynamic/text/{resourceId}" }, "resourceId", "1"),
      ["resources/read", { uri: "demo://resource/static/document/architecture.md" }],
      ["resources/read", { uri: "demo://resource/dynamic/text/7" }],
      ["resources/read", { uri: "demo://resource/dynamic/text/seven" }],
      ["resources/read", { uri: "other://nothing" }],
      call("echo", { message: "維也納 😀", extra: true }),
      call("echo"),
      call("get-sum", { a: 1.5, b: "2" }),
      call("get-tiny-image"),
      call("get-resource-links"),
      call("get-resource-reference", { resourceId: 3 }),
      call("get-annotated-message", { messageType: "error", includeImage: true }),
      call("get-structured-content", { location: "Chicago" }),
      call("gzip-file-as-resource", { name: "a.gz", data: "data:text/plain;base64,aGk=" }),
      ["resources/read", { uri: "demo://resource/session/a.gz" }],
      ["resources/list"],
      call("trigger-long-running-operation", { duration: 0.1, steps: 2 }),
      call("trigger-sampling-request", { prompt: "你好" }),
      call("trigger-elicitation-request"),
      call("trigger-url-elicitation", { url: "http://127.0.0.1:9/pay", elicitationId: "e1" }),
      call("simulate-research-query", { topic: "tea" }),
    ],
  }),
  filesystem: (folder) => ({
    args: [folder],
    requests: [
      call("list_allowed_directories"),
      call("create_directory", { path: join(folder, "筆記") }),
      call("write_file", { path: join(folder, "筆記/a.txt"), content: "一\r\n二\n" }),
      call("read_text_file", { path: join(folder, "筆記/a.txt"), head: 1 }),
      call("read_text_file", { path: join(folder, "筆記/a.txt"), head: null }),
      call("edit_file", { path: join(folder, "筆記/a.txt"), edits: [{ oldText: "二", newText: "三" }] }),
      call("read_media_file", { path: join(folder, "dot.png") }),
      call("read_multiple_files", { paths: [join(folder, "筆記/a.txt"), join(folder, "none")] }),
      call("directory_tree", { path: folder }),
      call("search_files", { path: folder, pattern: "**/*.txt" }),
      call("move_file", { source: join(folder, "dot.png"), destination: join(folder, "b.png") }),
      call("read_text_file", { path: join(folder, "../outside.txt") }),
      call("write_file", { path: 1 }),
    ],
  }),
  memory: (folder) => ({
    args: [],
    env: { MEMORY_FILE_PATH: join(folder, "memory.jsonl") },
    watched: GRAPH,
    requests: [
      ["resources/list"],
      call("create_entities", {
        entities: [{ name: "維也納", entityType: "city", observations: ["7300000000000000123"] }],
      }),
      call("create_relations", { relations: [{ from: "維也納", to: "Austria", relationType: "in" }] }),
      call("add_observations", { observations: [{ entityName: "nobody", contents: ["x"] }] }),
      call("search_nodes", { query: "維" }),
      ["resources/read", { uri: GRAPH }],
      call("delete_entities", { entityNames: ["維也納"] }),
      call("read_graph"),
    ],
  }),
};

const OWN_META = /^(toolbus\/|io\.modelcontextprotocol\/(serverInfo|subscriptionId))/;

/** Without Toolbus's own `_meta`, what 2026-07-28 adds to every reply, the clients' wording, and the server's clock. */
function comparable(value) {
  const text = JSON.stringify(value, (key, field) => {
    if (key === "tools") return field.toSorted((a, b) => a.name.localeCompare(b.name, "en"));
    if (key !== "_meta") return ["ttlMs", "cacheScope"].includes(key) ? undefined : field;
    const kept = Object.entries(field).filter(([name]) => !OWN_META.test(name));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  });
  return JSON.parse(text.replace(/\d+:\d\d:\d\d\s[AP]M/g, "TIME").replace(/(MCP error -?\d+: )+/g, ""));
}

it.each(Object.keys(SERVERS).flatMap((name) => [LEGACY, MODERN].map((revision) => [name, revision])))(
  "%s gives a client of %s the replies that it gives directly",
  async (name, revision) => {
    const machine = await onNats();
    const folder = join(realpathSync(machine.folder), "data");
    const { args, env = {}, requests, watched } = SERVERS[name](folder);
    const command = [referenceServer(name), ...args];

    async function converse(start, options) {
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder);
      writeFileSync(join(folder, "dot.png"), "not really");
      const questions = [];
      const caller = await connectCaller(await start(), {
        ...options,
        answer(question) {
          questions.push(question);
          if (question.method === "elicitation/create") return { action: "accept", content: { name: "阿明" } };
          return { role: "assistant", model: "m", content: { type: "text", text: "好" } };
        },
      });
      if (watched) await caller.subscribe(watched);
      const replies = [];
      for (const request of [...requests, ["tools/list"]]) replies.push([request, await caller.send(...request)]);
      const updates = () => caller.heard.filter(({ method }) => method === "notifications/resources/updated");
      await expect.poll(updates).toHaveLength(watched ? 3 : 0);
      return comparable({ replies, questions, updates: updates() });
    }

    const direct = await converse(() => ({ command: NODE, args: command, env }));
    const variables = Object.entries(env).flatMap((pair) => ["--env", pair.join("=")]);
    const bridged = await converse(
      () => machine.serve(["host", ...variables, "--", NODE, ...command]).then(() => twoBridges(machine)),
      { revision },
    );

    if (revision === MODERN) {
      // That revision has no tasks in its core, and no id on a question about a page.
      for (const tool of direct.replies.at(-1)[1].tools) delete tool.execution;
      for (const { params } of direct.questions) delete params.elicitationId;
    }
    expect(direct.replies.filter(([, reply]) => !reply.error && !reply.isError).length).toBeGreaterThan(
      requests.length / 2,
    );
    expect(direct.questions).toHaveLength(name === "everything" ? 3 : 0);
    expect(bridged).toEqual(direct);
  },
);
