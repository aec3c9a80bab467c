// An MCP server on the 2.x SDK, which speaks both revisions. With a port it serves HTTP, and wants a header.
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, fromJsonSchema, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const [way, port] = process.argv.slice(2);
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const takes = (properties) => fromJsonSchema({ type: "object", properties });
const requestedSchema = { type: "object", properties: { word: { type: "string" } } };
let kept = "nothing";
let changed = () => {};

function create() {
  const server = new McpServer(
    { name: "hosted", version: "1" },
    { instructions: "Keep things.", capabilities: { resources: { subscribe: true } } },
  );
  const inputSchema = takes({ word: { type: "string", "x-mcp-header": "Word" } });
  server.registerTool("keep", { inputSchema }, ({ word }) => {
    kept = word;
    changed("kept://word");
    return text(process.pid);
  });
  server.registerTool("recall", { annotations: { readOnlyHint: true } }, () => text(kept));
  server.registerTool("takes", {}, ({ mcpReq }) =>
    text(
      JSON.stringify(
        mcpReq.envelope?.["io.modelcontextprotocol/clientCapabilities"] ?? server.server.getClientCapabilities(),
      ),
    ),
  );
  server.registerTool("crash", {}, () => process.exit(1));
  server.registerTool("ask", { inputSchema }, ({ word }, { mcpReq }) => {
    const { reply } = mcpReq.inputResponses ?? {};
    if (reply) return text(`${String(mcpReq.requestState())} got ${reply.content.word}`);
    return inputRequired({
      inputRequests: { reply: inputRequired.elicit({ message: word, requestedSchema }) },
      requestState: word,
    });
  });
  server.registerResource("word", "kept://word", {}, ({ href: uri }) => ({ contents: [{ uri, text: kept }] }));
  server.registerPrompt("hello", {}, () => ({ messages: [{ role: "user", content: text("Hello.").content[0] }] }));
  if (way !== "http") changed = (uri) => void server.server.sendResourceUpdated({ uri });
  return server;
}

if (way === "http") {
  let handler = createMcpHandler(create);
  changed = (uri) => handler.notify.resourceUpdated(uri);
  function serve(request) {
    if (request.url.endsWith("/redeploy")) {
      const before = handler;
      handler = createMcpHandler(create);
      return before.close().then(() => new Response());
    }
    if (request.headers.get("x-key") !== "open sesame") return new Response(null, { status: 401 });
    if (request.url.endsWith("/away")) return Response.redirect("http://127.0.0.1:9/mcp", 307);
    return request.url.endsWith("/") ? handler.fetch(request) : Response.redirect(`${request.url}/`, 307);
  }
  createServer((request, response) => void getRequestListener(serve)(request, response)).listen(
    Number(port),
    "127.0.0.1",
    () => process.stderr.write("Listening.\n"),
  );
} else serveStdio(create, { legacy: way === "modern" ? "reject" : "serve" });
