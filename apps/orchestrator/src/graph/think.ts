import { randomUUID } from "node:crypto";
import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import { activeSpan, ATTR, errorTypeOf, serverAttributes } from "@toolbus/runtime";
import type { ModelReply, ModelRequest } from "../models/model.ts";
import { replyWithinWindow } from "./context-window.ts";
import { callsIn, fitContext } from "./history.ts";
import { withImages } from "./images.ts";
import { replyRecord } from "./messages.ts";
import type { Recorder } from "./recorder.ts";
import { replyAttributes, requestAttributes, thinkAttributes } from "./span-attributes.ts";
import type { Node, RunContext } from "./state.ts";

/** Turns a reply's pieces into AG-UI messages. Each opens at its first piece, since a turn may have neither. */
function narrate(recorder: Recorder): {
  id(): string;
  text(delta: string): void;
  thought(delta: string): void;
  retract(): void;
} {
  let messageId = randomUUID();
  let thoughtId: string | undefined;
  let speaking = false;

  return {
    id: () => messageId,
    text(delta) {
      if (!delta) return;
      if (thoughtId && !speaking) recorder.closeMessages();
      if (!speaking) {
        thoughtId = undefined;
        recorder.emit({ type: "TEXT_MESSAGE_START", messageId, role: "assistant" });
      }
      speaking = true;
      recorder.emit({ type: "TEXT_MESSAGE_CONTENT", messageId, delta });
    },
    thought(delta) {
      if (!delta) return;
      if (!thoughtId) {
        thoughtId = randomUUID();
        recorder.emit({ type: "REASONING_START", messageId: thoughtId });
        recorder.emit({ type: "REASONING_MESSAGE_START", messageId: thoughtId, role: "reasoning" });
      }
      recorder.emit({ type: "REASONING_MESSAGE_CONTENT", messageId: thoughtId, delta });
    },
    retract() {
      recorder.retractThinking();
      [messageId, thoughtId, speaking] = [randomUUID(), undefined, false];
    },
  };
}

function generate(
  request: Pick<ModelRequest, "system" | "messages" | "tools">,
  run: RunContext,
): Promise<ModelReply & { thought: string }> {
  const { model, telemetry, recorder, signal, deadline, meter } = run;
  const { server } = model;
  const attributes = {
    [ATTR.operation]: "generate_content",
    [ATTR.provider]: model.provider,
    [ATTR.requestModel]: model.id,
    ...(server && { [ATTR.requestStream]: true, ...serverAttributes(server) }),
  };
  return telemetry.withSpan(
    `generate_content ${model.id}`,
    { kind: server ? "client" : "internal", attributes },
    async () => {
      const span = activeSpan();
      span?.setAttributes(requestAttributes(request, telemetry.content));
      const narration = narrate(recorder);
      const retries: string[] = [];
      const began = performance.now();
      let thought = "";
      const reply = await replyWithinWindow(model, {
        ...request,
        signal,
        deadline,
        onText: (delta) => narration.text(delta),
        onThought(delta) {
          thought += delta;
          narration.thought(delta);
        },
        onRetry(reason, waitMs = 0) {
          retries.push(reason);
          span?.addEvent("retry", { [ATTR.reason]: reason, [ATTR.waitedMs]: Math.round(waitMs) });
          span?.setAttribute(ATTR.retryReasons, retries);
          thought = "";
          narration.retract();
        },
      }).catch((error: unknown) => {
        meter(performance.now() - began, errorTypeOf(signal.aborted ? signal.reason : error));
        throw error;
      });
      meter(performance.now() - began, reply);
      recorder.closeMessages();
      reply.message.id = narration.id();
      span?.setAttributes(replyAttributes(reply, thought, telemetry.content));
      return { ...reply, thought };
    },
  );
}

/** Approvals and results go by a call's id, and some models give none, or the same one every turn. */
function withUniqueIds(message: AIMessage, earlier: BaseMessage[]): AIMessage {
  const used = new Set(earlier.flatMap(callsIn).map(({ id }) => id));
  for (const call of callsIn(message)) {
    if (!call.id || used.has(call.id)) call.id = `call_${randomUUID().replaceAll("-", "")}`;
    used.add(call.id);
  }
  return message;
}

export const think: Node = async ({ messages, turn }, run) => {
  // What led here is stored first, so that a crash during the model's turn repeats nothing else.
  await run.recorder.flush();
  await run.checkBudget?.();
  const { tools, notes } = run.toolbox.offer(messages);
  const shown = await withImages(fitContext(messages, run.contextChars), run.images, run.model.imageTypes);
  const { message, tokens, thought } = await generate({ system: run.system(notes), messages: shown, tools }, run);
  run.images.release();
  run.recorder.emit(replyRecord(withUniqueIds(message, messages), { tokens, setup: await run.setup }));
  activeSpan()?.setAttributes(thinkAttributes(message, thought, run.telemetry.content));
  return { messages: [...messages, message], turn: turn + 1 };
};
