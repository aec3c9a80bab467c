import { render } from "./markdown.ts";
import { api } from "./pages/api.ts";
import { commands } from "./pages/commands.ts";
import { chart, files } from "./pages/files.ts";
import { metrics } from "./pages/metrics.ts";
import { protocol } from "./pages/protocol.ts";
import { routes } from "./pages/routes.ts";
import { settings } from "./pages/settings.ts";
import { errors, events, limits, storage, taggedSources } from "./pages/tags.ts";
import { tools } from "./pages/tools.ts";

export const FOLDER = "docs/reference";

/** Each page's Markdown, by the name of its file. Throws a `UserError` that names the place of a fault. */
export async function referencePages(): Promise<Record<string, string>> {
  const tagged = taggedSources();
  const pages = {
    settings: settings(),
    commands: commands(),
    routes: routes(tagged),
    metrics: metrics(),
    files: files(),
    api: api(),
    protocol: protocol(),
    chart: chart(),
    limits: limits(tagged),
    errors: errors(tagged),
    events: events(tagged),
    storage: storage(tagged),
    tools: await tools(),
  };
  return Object.fromEntries(
    Object.entries(pages).flatMap(([name, page]) => (page ? [[`${name}.md`, render(page)]] : [])),
  );
}
