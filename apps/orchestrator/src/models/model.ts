import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { Tool } from "@modelcontextprotocol/sdk/types.js";

export interface ModelRequest {
  system: string;
  messages: BaseMessage[];
  tools: Tool[];
  signal: AbortSignal;
  /** When the run's time is up, in milliseconds since the epoch. No retry waits past it. */
  deadline: number;
  /** Receives the reply's text as it arrives. */
  onText: (delta: string) => void;
  /** Receives the summary of the model's thinking as it arrives. */
  onThought: (delta: string) => void;
  /** Called before each new try, with a short code such as `MALFORMED_FUNCTION_CALL`. What has arrived so far is void. */
  onRetry: (reason: string, waitMs?: number) => void;
  /** Called after each try that the provider may bill, usable or not, with its tokens if it reported them. */
  onBilled?: (tokens: ModelReply["tokens"]) => void;
}

export interface ModelReply {
  /** Has text or tool calls. It goes back in later requests as it is. */
  message: AIMessage;
  responseModel?: string;
  finishReason?: string;
  /** How long after its request the reply began. */
  firstChunkMs?: number;
  /** `output` includes `reasoning`. */
  tokens?: { input: number; output: number; reasoning: number };
}

export interface Model {
  /** As `TOOLBUS_MODEL` spells it. */
  name: string;
  id: string;
  provider: string;
  server?: URL;
  /** Set if it takes fewer types than `IMAGE_TYPES`. */
  imageTypes?: readonly string[];
  /** Retries what may pass, each try within a time limit. Throws a `RunError` when there is still no usable reply. */
  reply(request: ModelRequest): Promise<ModelReply>;
}
