import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startStack } from "toolbus/testing";

const stack = await startStack();
after(() => stack.close());

test("ticket_get gives a ticket's status", async () => {
  const result = await stack.call("ticket_get", { id: "T-1" });
  assert.match(result.text, /T-1 is open/);
});

test("ticket_get fails for a ticket that does not exist", async () => {
  const result = await stack.call("ticket_get", { id: "T-404" });
  assert.equal(result.isError, true);
  assert.match(result.text, /no ticket T-404/);
});

test("the assistant may look a ticket up without approval", async () => {
  // The script stands in for the model. The agent, the bus and the tool are real.
  const run = await stack.ask("Where is T-1?", {
    script: [{ call: "ticket_get", arguments: { id: "T-1" } }, { answer: "It is open." }],
  });
  assert.equal(run.status, "done");
  assert.match(run.calls[0].result.text, /printer/);
  const spans = await run.spans();
  assert.ok(spans.some((span) => span.service === "desk"));
});
