// Open WebUI sends prompts of its own as if the user had written them. These are the marks of its default templates.
// With a RAG template of its user's own, an approval is understood only under its setting RAG_SYSTEM_CONTEXT=true.

const TASK = "### Task:\n";
const QUESTION_WITH_SOURCES = `${TASK}Respond to the user query using the provided context`;
const END_OF_SOURCES = "\n</context>\n";

/** Whether it asks for a title, tags, suggestions or search queries for the chat that it quotes. */
export function isTaskPrompt(message: string): boolean {
  return (
    message.startsWith(TASK) && !message.startsWith(QUESTION_WITH_SOURCES) && message.includes("\n<chat_history>\n")
  );
}

/** What the user typed. In a chat with a file it comes last, so nothing in the file can pass for it. */
export function typedIn(message: string): string {
  const end = message.startsWith(QUESTION_WITH_SOURCES) ? message.lastIndexOf(END_OF_SOURCES) : -1;
  return end < 0 ? message : message.slice(end + END_OF_SOURCES.length).trim();
}
