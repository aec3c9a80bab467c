import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { info } from "../api.ts";
import { EXAMPLE_COMMANDS } from "../cards/examples.ts";
import { Explanation } from "../explanation.tsx";
import { language, say } from "../language.ts";
import { useBoard, type Worker, workersOf } from "./board.ts";
import { COLUMNS, ToolRow } from "./tool-row.tsx";
import { startTrial, type TrialState } from "./trial.tsx";
import { useSteadyTrial } from "./use-steady-trial.ts";
import { WORDS } from "./words.ts";
import "./tools.css";

/** `workers` is the service in the Compose file that `toolbus init` writes. */
const PROJECT_COMMANDS: typeof EXAMPLE_COMMANDS = {
  start: "toolbus worker",
  scaleCompose: "docker compose up -d --scale workers=3",
  scaleLocal: "toolbus worker",
};

export function ToolsPage(): JSX.Element {
  const words = say(WORDS);
  const { board, failure } = useBoard();
  const [chosen, setChosen] = useState<TrialState | undefined>(undefined);
  useSteadyTrial(failure ?? board);
  const workers = board && workersOf(board);
  const commands = info.value.examples ? EXAMPLE_COMMANDS : PROJECT_COMMANDS;
  // A command copied from a sample stack must not start a live worker.
  const setting = info.value.sample ? "TOOLBUS_SAMPLE=1 " : "";

  return (
    <div class="page">
      <div class="tools-head">
        <h1>{words.title}</h1>
        {board && <span class={failure ? "badge warn" : "badge ok"}>{failure ? words.stale : words.live}</span>}
        <p class="muted">{words.intro}</p>
      </div>
      {failure && (
        <p class="notice danger" role="alert">
          <strong>{words.listFailed}</strong> <Explanation failure={failure} language={language.value} />
        </p>
      )}
      {!board && !failure && <p class="muted">{words.loading}</p>}
      {workers?.length === 0 && (
        <section class="card tools-help">
          <h2>{words.empty}</h2>
          <p class="muted">{words.emptyHint}</p>
          <code>{setting + commands.start}</code>
        </section>
      )}
      {workers?.map((worker) => (
        <WorkerCard key={worker.name} worker={worker} chosen={chosen} onChoose={setChosen} />
      ))}
      {Boolean(workers?.length) && (
        <section class="tools-help">
          <h2>{words.scale}</h2>
          <p class="muted">{words.scaleCompose}</p>
          <code>{setting + commands.scaleCompose}</code>
          <p class="muted">{words.scaleLocal}</p>
          <code>{setting + commands.scaleLocal}</code>
        </section>
      )}
    </div>
  );
}

interface WorkerCardProps {
  worker: Worker;
  chosen?: TrialState;
  onChoose: (trial: TrialState | undefined) => void;
}

function WorkerCard({ worker, chosen, onChoose }: WorkerCardProps): JSX.Element {
  const words = say(WORDS);
  const name = worker.name || words.otherWorker;
  return (
    <section class="card worker" aria-label={name}>
      <div class="worker-head">
        <div class="worker-name">
          <h2>{name}</h2>
          <span class={worker.replicas > 0 ? "badge" : "badge danger"}>{words.replicaCount(worker.replicas)}</span>
        </div>
        {/* Each row names its own figures for screen readers. */}
        <div class="tool-figures" aria-hidden="true">
          {COLUMNS.map((column) => (
            <div key={column}>{words.columns[column]}</div>
          ))}
        </div>
      </div>
      {worker.rows.map((row) => {
        const isOpen = row.tool.name === chosen?.name;
        return (
          <ToolRow
            key={row.tool.name}
            row={row}
            trial={isOpen ? chosen : undefined}
            onToggle={() => onChoose(isOpen ? undefined : startTrial(row.tool.name))}
          />
        );
      })}
    </section>
  );
}
