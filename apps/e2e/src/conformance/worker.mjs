// A worker module with all that the conformance scenarios ask for, by the names that they expect.
import { setTimeout as pause } from "node:timers/promises";

const STEP_MS = 50;

const text = { type: "text", text: "Some text." };
const image = {
  type: "image",
  mimeType: "image/png",
  data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
};
const audio = {
  type: "audio",
  mimeType: "audio/wav",
  data: "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA==",
};
const resource = { type: "resource", resource: { uri: "test://note", mimeType: "text/plain", text: "A note." } };

const returning = (name, ...content) => ({ name, description: "Returns fixed content.", handler: () => ({ content }) });

const plainTools = [
  returning("test_simple_text", text),
  returning("test_image_content", image),
  returning("test_audio_content", audio),
  returning("test_embedded_resource", resource),
  returning("test_multiple_content_types", text, image, resource),
  {
    name: "test_error_handling",
    description: "Always fails.",
    handler() {
      throw new Error("This tool always fails.");
    },
  },
  {
    name: "test_tool_with_logging",
    description: "Logs three messages.",
    async handler(_, { log }) {
      for (const message of ["Started.", "Working.", "Finished."]) {
        log("info", message);
        await pause(STEP_MS);
      }
      return "Logged.";
    },
  },
  {
    name: "test_tool_with_progress",
    description: "Reports progress three times.",
    async handler(_, { progress }) {
      for (const done of [0, 50, 100]) {
        progress(done, 100);
        await pause(STEP_MS);
      }
      return "Done.";
    },
  },
];

const form = (message, properties) => ({
  message,
  requestedSchema: { type: "object", properties, required: Object.keys(properties) },
});
const string = { type: "string" };
const askName = ({ elicit }, key = "user_name") => elicit(form("What is your name?", { name: string }), key);
const confirm = ({ elicit }) => elicit(form("Go on?", { ok: { type: "boolean" } }), "confirm");
const askModel = ({ sample }, words = "Say hello.") =>
  sample({ messages: [{ role: "user", content: { type: "text", text: words } }], maxTokens: 100 });
const titled = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));
const options = ["option1", "option2", "option3"];

/** A tool whose result is what the client answered. */
const asking = (name, ask) => ({
  name,
  description: "Asks the client.",
  handler: async (args, context) => `Answered: ${JSON.stringify(await ask(context, args))}`,
});

const askingTools = [
  asking("test_sampling", (context, { prompt }) => askModel(context, prompt)),
  asking("test_missing_capability", (context) => askModel(context)),
  asking("test_streaming_elicitation", confirm),
  asking("test_elicitation", ({ elicit }, { message }) => elicit(form(message, { username: string, email: string }))),
  asking("test_elicitation_sep1034_defaults", ({ elicit }) =>
    elicit(
      form("Check these.", {
        name: { ...string, default: "John Doe" },
        age: { type: "integer", default: 30 },
        score: { type: "number", default: 95.5 },
        status: { ...string, enum: ["active", "inactive", "pending"], default: "active" },
        verified: { type: "boolean", default: true },
      }),
    ),
  ),
  asking("test_elicitation_sep1330_enums", ({ elicit }) =>
    elicit(
      form("Choose.", {
        untitledSingle: { ...string, enum: options },
        titledSingle: { ...string, oneOf: titled("value1", "value2") },
        legacyEnum: { ...string, enum: ["opt1", "opt2"], enumNames: ["One", "Two"] },
        untitledMulti: { type: "array", items: { ...string, enum: options } },
        titledMulti: { type: "array", items: { anyOf: titled("value1", "value2") } },
      }),
    ),
  ),
  asking("test_input_required_result_elicitation", (context) => askName(context)),
  asking("test_input_required_result_sampling", (context) => askModel(context)),
  asking("test_input_required_result_list_roots", ({ listRoots }) => listRoots()),
  asking("test_input_required_result_request_state", async (context) => ["state-ok", await confirm(context)]),
  asking("test_input_required_result_tampered_state", confirm),
  asking("test_input_required_result_multiple_inputs", (context) =>
    Promise.all([askName(context), askModel(context), context.listRoots()]),
  ),
  asking("test_input_required_result_multi_round", async (context) => [
    await askName(context, "step1"),
    await context.elicit(form("Which colour?", { color: string }), "step2"),
  ]),
  asking("test_input_required_result_capabilities", (context) => {
    const { elicitation, sampling } = context.capabilities;
    return Promise.all([elicitation && askName(context), sampling && askModel(context)]);
  }),
];

const fromUser = (...contents) => ({ messages: contents.map((content) => ({ role: "user", content })) });
const prompt = (name, get, ...needs) => ({
  name,
  description: "A prompt.",
  arguments: needs.map((argument) => ({ name: argument, required: true })),
  get,
});

const prompts = [
  prompt("test_simple_prompt", () => "A simple prompt."),
  {
    ...prompt("test_prompt_with_arguments", ({ arg1, arg2 }) => `With ${arg1} and ${arg2}.`, "arg1", "arg2"),
    complete: { arg1: (typed) => ["paris", "test"].filter((word) => word.startsWith(typed)) },
  },
  prompt(
    "test_prompt_with_embedded_resource",
    ({ resourceUri: uri }) => fromUser({ ...resource, resource: { ...resource.resource, uri } }, text),
    "resourceUri",
  ),
  prompt("test_prompt_with_image", () => fromUser(image, text)),
  prompt("test_input_required_result_prompt", async (_, { elicit }) =>
    JSON.stringify(await elicit(form("In what context?", { context: string }), "user_context")),
  ),
];

const described = (name, mimeType) => ({ name, description: "A resource.", mimeType });

const resources = [
  { ...described("text", "text/plain"), uri: "test://static-text", read: () => text.text },
  { ...described("binary", "image/png"), uri: "test://static-binary", read: () => Buffer.from(image.data, "base64") },
  { ...described("watched", "text/plain"), uri: "test://watched-resource", read: () => text.text },
  {
    ...described("data", "application/json"),
    uriTemplate: "test://template/{id}/data",
    read: ({ id }) => JSON.stringify({ id }),
  },
];

let worker;
let changes = 0;
const changing = (name, parts) => ({
  name,
  description: "Changes a list.",
  handler() {
    worker.update(parts(`added_${++changes}`));
    return "Changed.";
  },
});

const tools = [
  ...plainTools,
  ...askingTools,
  { ...plainTools.find(({ name }) => name === "test_tool_with_logging"), name: "test_logging_tool" },
  changing("test_trigger_tool_change", (name) => ({ tools: [...tools, returning(name, text)] })),
  changing("test_trigger_prompt_change", (name) => ({ prompts: [...prompts, prompt(name, () => name)] })),
];

export default { tools, prompts, resources, start: (running) => (worker = running) };
