import { createMachine, type Machine } from "@toolbus/testkit";
import { type GeminiScript, startFakeGemini } from "@toolbus/testkit/fakes/gemini";

const PROJECT = `
workers:
  desk: { module: ./desk.mjs }
assistants:
  - { name: helpdesk, prompt: Help., approval: { ticket_refund: staff } }
  - { name: other, prompt: Help. }
`;

const TOOLS = `
const handler = (_args, { caller }) => "Done as " + (caller?.user ?? caller?.name) + (caller?.staff ? ", staff." : ".");
export default [
  { name: "ticket_get", annotations: { readOnlyHint: true }, handler },
  { name: "ticket_close", handler },
  { name: "ticket_refund", handler },
  { name: "ticket_purge", staff: true, handler },
];`;

/** Calls the tools that the question names, and then repeats their results. */
const model: GeminiScript = ({ contents }) => {
  const parts = contents.at(-1)?.parts ?? [];
  const names = parts[0]?.text?.match(/ticket_\w+/g);
  if (names) return { calls: names.map((name) => ({ name, args: {} })) };
  return { text: JSON.stringify(parts.map(({ functionResponse }) => functionResponse?.response ?? "Hello.")) };
};

export interface StaffDesk {
  machine: Machine;
  url: string;
  mcpUrl: string;
  /** Takes the arguments of `toolbus keys create`. */
  createKey(this: void, ...args: string[]): Promise<string>;
  close(): Promise<void>;
}

/** A running project whose refunds need staff's approval. */
export async function startStaffDesk(variables: Record<string, string> = {}): Promise<StaffDesk> {
  const gemini = await startFakeGemini(model);
  const machine = createMachine({ ...gemini.variables, ...variables });
  machine.write("toolbus.yaml", PROJECT);
  machine.write("desk.mjs", TOOLS);
  const { url, mcpUrl } = await machine.up();
  return {
    machine,
    url,
    mcpUrl,
    createKey: async (...args) => (await machine.run(["keys", "create", ...args])).stdout.trim(),
    close: () => machine.close().then(() => gemini.close()),
  };
}
