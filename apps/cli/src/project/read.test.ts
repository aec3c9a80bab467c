import { UserError } from "@toolbus/runtime";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { z } from "zod";
import { unmatchedPatterns } from "./assistants.ts";
import { parseProject } from "./read.ts";
import { projectJsonSchema } from "./schema.ts";
import { workersOf } from "./specs.ts";

const WHOLE = `workers:
  desk: { module: ./tools.ts, concurrency: 2 }
  notes:
    command: node
    args: [./server.mjs, --since, 1.10, 007, 12345678901234567890]
    env: { TOKEN: "\${NOTES_TOKEN}", DEBUG: true }
    prefix: notes
    timeout: 1.5
    stateful: true
    maxSessions: 4
    idle: 60
    questions: false
    revision: 2025-11-25
  docs:
    url: http://127.0.0.1:\${PORT:-9001}/mcp
    headers: { Authorization: "Bearer \${env:DOCS_TOKEN}", X-Shape: "$\${id}" }
assistants:
  - name: 客服
    prompt: Prices are written as \${amount}.
    tools: ["ticket_*", search]
    model: openai:small
    maxTurns: 20
    approval: { ticket_note: never, "*_delete": user }
`;
const SECRETS = { NOTES_TOKEN: "n$&1", DOCS_TOKEN: "d" };

function faultsIn(text, work = () => parseProject(text)) {
  try {
    work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return error.message.split("\n  ").slice(1);
  }
  return [];
}

describe("a project", () => {
  it("gives each worker all its options, its secrets, and its values as they were typed", () => {
    const [desk, notes, docs] = workersOf(parseProject(WHOLE), SECRETS);
    expect(desk).toEqual({ spec: { name: "desk", module: "./tools.ts", concurrency: 2 }, place: "toolbus.yaml:2" });
    expect(notes.spec).toEqual({
      name: "notes",
      server: {
        key: "notes",
        worker: "notes",
        command: "node",
        args: ["./server.mjs", "--since", "1.10", "007", "12345678901234567890"],
        env: { TOKEN: "n$&1", DEBUG: "true" },
        prefix: "notes",
        stateful: true,
        questions: false,
        revision: "2025-11-25",
      },
      limits: { timeoutMs: 1500, maxSessions: 4, idleMs: 60_000 },
    });
    expect(docs.spec.server).toMatchObject({
      url: "http://127.0.0.1:9001/mcp",
      headers: { Authorization: "Bearer d", "X-Shape": "${id}" },
    });
  });

  it("leaves a prompt as it is", () => {
    expect(parseProject(WHOLE).assistants[0].prompt).toBe("Prices are written as ${amount}.");
  });

  it.each([
    ["CRLF", WHOLE.replaceAll("\n", "\r\n")],
    ["CR alone", WHOLE.replaceAll("\n", "\r")],
    ["a version and document marks", `---\n${WHOLE}version: 1\n...\n`],
  ])("reads the same with %s", (_, text) => {
    const specs = (source) => workersOf(parseProject(source), SECRETS).map(({ spec }) => spec);
    expect(specs(text)).toEqual(specs(WHOLE));
    expect(parseProject(text).assistants).toEqual(parseProject(WHOLE).assistants);
  });

  it("takes anchors under x- keys", () => {
    const { workers } = parseProject(
      "x-base: &base { command: node, args: [1.0] }\nworkers:\n  a: { <<: *base, idle: 5 }",
    );
    expect(workers).toEqual({ a: { command: "node", args: ["1.0"], idle: 5 } });
  });

  it("needs only the secrets of the workers that start, and names the line of each that is missing", () => {
    const project = parseProject(WHOLE);
    expect(workersOf(project, {}, { only: (name) => name === "desk" })).toHaveLength(1);
    expect(faultsIn("", () => workersOf(project, { DOCS_TOKEN: "" }))).toEqual([
      "toolbus.yaml:6: workers.notes.env.TOKEN needs NOTES_TOKEN. Set it in the environment or in .env.",
      "toolbus.yaml:16: workers.docs.headers.Authorization needs DOCS_TOKEN. Set it in the environment or in .env.",
    ]);
  });

  it("passes on no placeholder unfilled", () => {
    const faultOf = (text) => faultsIn("", () => workersOf(parseProject(`workers: { a: { command: "${text}" } }`), {}));
    expect(faultOf("${A:?is needed}")).toEqual([expect.stringContaining("needs A.")]);
    expect(faultOf("${A-b}")).toEqual([expect.stringContaining("is neither ${NAME} nor")]);
  });

  it("does not repeat a secret that it refuses", () => {
    const [fault] = faultsIn("", () => workersOf(parseProject(WHOLE), { ...SECRETS, DOCS_TOKEN: "sésame" }));
    expect(fault).toBe(
      "toolbus.yaml:14: workers.docs cannot be hosted: the header Authorization must be one line of ASCII.",
    );
  });

  it("reports each pattern that matches no tool", () => {
    const list = () => ["ticket_get", "file_delete"].map((name) => ({ definition: { name } }));
    expect(unmatchedPatterns(parseProject(WHOLE), { list }).map((line) => line.split(" They")[0])).toEqual([
      'toolbus.yaml:20: Warning: "search", in the tools of 客服, matches none of the live tools.',
      'toolbus.yaml:23: Warning: "ticket_note", in the approval of 客服, matches none of its tools.',
      'toolbus.yaml:23: Warning: "*_delete", in the approval of 客服, matches none of its tools.',
    ]);
  });
});

describe("a wrong file", () => {
  it("has every fault named at once, by its line", () => {
    const text = `workers:
  desk:
    module: ./tools.ts
    prefix: a
  both: { module: a, url: b }
  the notes: { command: node }
  slow:
    url: http://127.0.0.1:9
    timeout: 30s
assistants:
  - name: a
    promt: Hi
  - name: a
    prompt: Hi
    tools:
      - fine
      - a b
    approval:
      fine: sometimes
    maxTurns: 0
    model: gpt
agents: []`;
    expect(faultsIn(text)).toEqual(
      [
        "4: workers.desk.prefix is not one of module, concurrency.",
        "5: workers.both must have exactly one of module, command, url, config.",
        '6: workers["the notes"] is a name, so it must be at most 64',
        "9: workers.slow.timeout must be a number of seconds",
        "11: assistants[0].prompt is missing.",
        "12: assistants[0].promt is not one of name, description, prompt, tools, model, maxTurns, approval.",
        "13: assistants[1].name is taken by an earlier assistant.",
        "17: assistants[1].tools[1] must be one tool's name",
        "19: assistants[1].approval.fine must be never, user or staff.",
        "20: assistants[1].maxTurns must be a whole number from 1 to 100.",
        "21: assistants[1].model must be rules, google:MODEL_ID or openai:MODEL_ID.",
        "22: agents is not one of workers, assistants, triggers.",
      ].map((fault) => expect.stringContaining(`toolbus.yaml:${fault}`)),
    );
  });

  it.each([
    ["", "1: The file must have workers or assistants"],
    ["- name: a", "1: The file must have workers or assistants"],
    ["workers:\n\tdesk: {}", "2: Tabs are not allowed"],
    ["workers:\n  a: { module: a }\n  a: { module: b }", "3: Map keys must be unique"],
    ["workers: {}\n---\nworkers: {}", "2: A second YAML document"],
    ["assistants:\n  - tools: [*_get]", "2: YAML reads * as an alias, and it has no anchor. Put quotes"],
    ["workers:\n  a: { url: ${URL} }", "Put quotes around a text that holds ${"],
    ["workers:\n  - module: a", "1: workers must map names to workers"],
    ["workers:\n  desk: ./tools.ts", "2: workers.desk must have exactly one of"],
    ["workers: {}\nversion: 2", "2: version must be 1"],
  ])("%j is refused", (text, fault) => {
    expect(faultsIn(text)).toEqual([expect.stringContaining(fault)]);
  });

  it("is never more than a UserError with a line, whatever is cut from it or put into it", () => {
    const at = fc.nat(WHOLE.length);
    const piece = fc.string({ unit: fc.constantFrom(..."{}[]:,-*&!|>#'\"\n\t ?<a1$".split("")), maxLength: 4 });
    fc.assert(
      fc.property(at, fc.nat(30), piece, (start, length, text) => {
        const source = WHOLE.slice(0, start) + text + WHOLE.slice(start + length);
        for (const fault of faultsIn(source, () => workersOf(parseProject(source), SECRETS)))
          expect(fault).toMatch(/^toolbus\.yaml:[1-9]\d*: /);
      }),
      { seed: 17, numRuns: 500 },
    );
  });
});

describe("the JSON Schema", () => {
  const schema = z.fromJSONSchema({ ...projectJsonSchema(), patternProperties: undefined });
  const helper = { name: "a", prompt: "b" };

  it.each([
    [true, { workers: { a: { module: "a.ts" }, b: { command: "b", args: [1], env: { A: "b" }, idle: 1 } } }],
    [true, { workers: { a: { url: "${URL}", headers: { a: "b" } }, b: { config: "mcp.json", prefix: "b" } } }],
    [true, { assistants: [{ ...helper, tools: ["a*"], model: "google:a", maxTurns: 3, approval: { a: "never" } }] }],
    [false, { workers: { a: { module: "a.ts", args: [] } } }],
    [false, { workers: { a: { command: "a", timeout: 0 } } }],
    [false, { assistants: [{ name: "a" }] }],
    [false, { assistants: [{ ...helper, approval: { a: "always" } }] }],
    [false, { assistant: [helper] }],
    [true, { triggers: [{ on: "a.*", assistant: "a", prompt: "b", name: "c", perMinute: 5 }] }],
    [true, { triggers: [{ schedule: "0 9 * * *", timeZone: "Asia/Taipei", assistant: "a", prompt: "b" }] }],
    [true, { triggers: [{ on: "*", webhook: "${URL}", secret: "${SECRET}", giveUpAfter: "1h" }] }],
    [false, { triggers: [{ on: "a", schedule: "0 9 * * *", assistant: "a", prompt: "b" }] }],
    [false, { triggers: [{ on: "a", webhook: "${URL}" }] }],
    [false, { triggers: [{ on: "a b", assistant: "a", prompt: "b" }] }],
  ])("agrees with the reader that it is %s of %j", (isRight, file) => {
    expect([schema.safeParse(file).success, faultsIn(stringify(file)).length === 0]).toEqual([isRight, isRight]);
  });
});
