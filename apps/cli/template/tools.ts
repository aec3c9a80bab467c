import { defineTool } from "toolbus";
import { z } from "zod";

interface Ticket {
  id: string;
  title: string;
  status: "open" | "waiting" | "closed";
}

const tickets: Ticket[] = [
  { id: "T-1", title: "The printer on the second floor is jammed", status: "open" },
  { id: "T-2", title: "The VPN drops every hour", status: "waiting" },
  { id: "T-3", title: "A new laptop needs its accounts", status: "closed" },
];

const ticketGet = defineTool({
  name: "ticket_get",
  description: "Gives a ticket's title and status.",
  inputSchema: z.object({ id: z.string().describe("The ticket's id, such as T-1.") }),
  // Without this, an assistant asks for approval before each call.
  annotations: { readOnlyHint: true },
  handler({ id }) {
    const ticket = tickets.find((each) => each.id === id);
    if (!ticket) return { isError: true, content: [{ type: "text", text: `There is no ticket ${id}.` }] };
    return `${ticket.id} is ${ticket.status}: ${ticket.title}.`;
  },
});

export default [ticketGet];
