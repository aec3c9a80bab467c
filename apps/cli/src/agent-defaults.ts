import { agentDefaults } from "@toolbus/examples";
import type { AgentDefaults } from "@toolbus/orchestrator";
import { projectDefaults } from "./project/assistants.ts";
import type { Session } from "./session.ts";

/** The project's assistants, or else the examples'. */
export async function agentDefaultsOf(session: Session): Promise<AgentDefaults> {
  const project = await session.project();
  return project ? projectDefaults(project) : agentDefaults(session.settings);
}
