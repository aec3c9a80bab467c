// Tests of a project with a read, ticket_get, and a write, ticket_close. A start takes a few seconds, so share a stack.
// For Vitest: import { afterAll as after, test } from "vitest";
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startStack } from "toolbus/testing";

const stack = await startStack();
after(() => stack.close());

test("ticket_get finds a ticket", async () => {
  const result = await stack.call("ticket_get", { id: "T-1" });
  assert.equal(result.text, "T-1 is open.");
});

test("closing a ticket needs approval", async () => {
  const paused = await stack.ask("Close T-1.", {
    script: [{ call: "ticket_close", arguments: { id: "T-1" } }, { answer: "It is closed." }],
  });
  assert.equal(paused.status, "awaiting_approval");

  const run = await paused.approve();
  assert.equal(run.calls[0].result.text, "Closed T-1.");
  const spans = await run.spans();
  assert.ok(
    spans.some(({ service }) => service === "desk"),
    await run.tree(),
  );
});

test("a follow-up is shown the thread", async () => {
  const { thread } = await stack.ask("Mine is T-1.", { script: [{ answer: "Noted." }] });
  const echo = ({ messages }) => ({ answer: `You said: ${messages[0].text}` });
  const run = await stack.ask("Which is mine?", { thread, script: [echo] });
  assert.equal(run.answer, "You said: Mine is T-1.");
});
