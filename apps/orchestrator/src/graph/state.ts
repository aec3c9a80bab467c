import type { BaseMessage } from "@langchain/core/messages";
import { Annotation } from "@langchain/langgraph/web";
import type { Approver, PendingCall } from "@toolbus/agent-client";
import type { Telemetry } from "@toolbus/runtime";
import type { Model } from "../models/model.ts";
import type { Images } from "./images.ts";
import type { ModelMeter } from "./model-metrics.ts";
import type { ToolOutcome } from "./outcomes.ts";
import type { Recorder } from "./recorder.ts";
import type { Verdict } from "./records.ts";
import type { Toolbox } from "./toolbox.ts";

/** What the nodes of a run work with. */
export interface RunContext {
  model: Model;
  /** The system prompt, with these paragraphs about the tools. */
  system(notes: string[]): string;
  /** The digest under which the assistant and its tools are stored, for an export. */
  setup?: Promise<string | undefined>;
  contextChars: number;
  maxTurns: number;
  /** Nothing when its calls need no approval. */
  approverOf(tool: string): Approver | undefined;
  toolbox: Toolbox;
  images: Images;
  telemetry: Telemetry;
  /** For a span that must outlive a crash, since it has children. */
  withSpan: Telemetry["withSpan"];
  meter: ModelMeter;
  /** Throws a `RunError` when the model may not be called again. */
  checkBudget?(): Promise<void>;
  recorder: Recorder;
  signal: AbortSignal;
  deadline: number;
  /** By call id. */
  decisions: ReadonlyMap<string, Verdict>;
}

/** It is never stored: a run that is resumed makes it anew from its log. */
export const State = Annotation.Root({
  messages: Annotation<BaseMessage[]>,
  /** How many times the model has thought in this run. */
  turn: Annotation<number>,
  /** Left by act for observe. */
  outcomes: Annotation<(ToolOutcome & { id: string; name: string })[]>,
  /** Left by act instead, while any of its calls waits for the user's answer. */
  asking: Annotation<PendingCall[]>,
});

export type RunState = typeof State.State;
export type Node = (state: RunState, run: RunContext) => Promise<Partial<RunState>>;
