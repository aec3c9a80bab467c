import { expect, it } from "vitest";
import { newMachine, using } from "./fixtures.ts";
import { startStaffDesk } from "./staff.fixture.ts";
import { hasScript, onTerminal } from "./terminal.fixture.ts";

it("a customer's command waits for staff, whose own command makes the call as the customer", async () => {
  const { machine, url, createKey } = using(await startStaffDesk());
  const as = (key) => ({ TOOLBUS_ORCHESTRATOR_URL: url, TOOLBUS_API_KEY: key });
  const bob = as(await createKey("bob", "--customer", "bob", "--assistants", "other"));
  const ann = as(await createKey("ann", "--staff"));
  const ask = async (question) => {
    const { code, stdout, stderr } = await machine.run(["ask", "--json", question], bob);
    return { code, stderr, ...JSON.parse(stdout) };
  };

  const first = await ask("請幫我辦理 ticket_refund");
  expect(first).toMatchObject({ code: 0, status: "awaiting_approval", pending: [{ approver: "staff" }] });
  expect(first.stderr).toContain("等待工作人員核准");
  expect(first.stderr).not.toContain("toolbus approve");
  const refused = await machine.run(["approve", first.runId], bob);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/必須由工作人員核准.*\n.*Only staff/) });
  expect((await machine.run(["approve", first.runId], ann)).stdout).toContain("Done as bob.");

  const second = await ask("ticket_refund and ticket_close");
  const rejected = await machine.run(["reject", second.runId, "--reason", "Too late"], ann);
  expect(rejected.stderr).toContain("waits for the run's own user");
  expect((await machine.run(["approve", second.runId], bob)).stdout).toMatch(
    /staff did not approve.*Too late.*Done as bob/,
  );

  await machine.run(["ask", "Hello"], ann);
  expect((await machine.run(["runs", "list"], ann)).stdout).toMatch(/CALLER.*\n.* ann +Hello\n.* bob +ticket_refund/);

  if (!hasScript) return;
  const chat = onTerminal({ ...machine, variables: { ...machine.variables, ...bob } }, ["ask", "ticket_refund"]);
  await chat.see("waits for staff");
  expect(await chat.exited).toBe(0);
});

it("says when a command does not use its key, and never that required keys are not needed", async () => {
  const machine = newMachine({ TOOLBUS_REQUIRE_KEYS: "1", TOOLBUS_API_KEY: "tbk_customer" });
  const asked = await machine.run(["ask", "--sample", "Where is order ORD001?"]);
  expect(asked).toMatchObject({ code: 0, stderr: expect.stringContaining("it acts as the operator") });
  expect((await machine.run(["keys", "list"])).stderr).toMatch(/^No key was ever created in [^,]+$/);
});
