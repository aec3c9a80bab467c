import { startFakeServer } from "@toolbus/testkit";
import { judge, median, print } from "./figures.ts";
import { echoCall, interleave, measure } from "./rig/load.ts";
import {
  installContextForge,
  startContextForge,
  startFloor,
  startMcpProxy,
  startSupergateway,
  STDIO_SERVER,
} from "./rig/peers.ts";
import type { Rig, Target } from "./rig/rig.ts";

const CALLERS = 64;
const FULL = { warmUp: 20_000, rounds: 5, calls: 10_000, loneCalls: 500 };
const QUICK = { warmUp: 300, rounds: 1, calls: 600, loneCalls: 30 };

interface Entrant extends Target {
  name: string;
  /** The part of each round's calls that it is given. */
  share: number;
  /** One figure for each round. */
  p50Ms: number[];
  rate: number[];
  cpu: number[];
}

const enter = (name: string, target: Target, share = 1): Entrant => ({
  ...target,
  name,
  share,
  p50Ms: [],
  rate: [],
  cpu: [],
});

/** An OTLP endpoint that only counts, since decoding spans would take the cores from what is measured. */
async function startSpanSink(rig: Rig): Promise<{ url: string; spans: number }> {
  const server = rig.keep(
    await startFakeServer(({ body }) => {
      sink.spans += body.split('"startTimeUnixNano"').length - 1;
      server.requests.length = 0;
      return { body: {} };
    }),
  );
  const sink = { url: server.url, spans: 0 };
  return sink;
}

/**
 * An echo call through Toolbus, against three gateways and the bare cost of the same hops.
 *
 * The gateways front one stdio server, written with the MCP SDK, which Toolbus also hosts. A client that talks stdio
 * straight to it has no such hops, and is not compared. The floor writes each request to NATS at once, whereas Toolbus
 * gathers those of one turn of the event loop into one write, which pays for some of its checks.
 *
 * The traced stacks sample every call, and their collector's CPU is not charged. Tracing is most of what a deployed
 * call adds. It is spread over the SDK's spans, their export, garbage collection and the NATS header, and sampling
 * saves only part of it, since an unsampled call still carries its context.
 */
export async function echo(rig: Rig, quick: boolean): Promise<void> {
  const { warmUp, rounds, calls, loneCalls } = quick ? QUICK : FULL;
  const sink = await startSpanSink(rig);
  const toolbus = enter("Toolbus", await rig.toolbus());
  const traced = enter("Toolbus, traced", await rig.toolbus({ variables: { OTEL_EXPORTER_OTLP_ENDPOINT: sink.url } }));
  const deployedSink = await startSpanSink(rig);
  const deployed = enter(
    "Toolbus, deployed",
    await rig.toolbus({ variables: { OTEL_EXPORTER_OTLP_ENDPOINT: deployedSink.url }, key: ["--rate", "1000000/min"] }),
  );
  const hosted = enter(
    "Toolbus, hosting",
    await rig.toolbus({ worker: ["host", "--", process.execPath, STDIO_SERVER] }),
  );
  const floor = enter("Floor", await startFloor(rig));
  const gateways = [enter("mcp-proxy", await startMcpProxy(rig))];
  const supergateway = await startSupergateway(rig);
  if (supergateway) gateways.push(enter("supergateway", supergateway));
  else print("supergateway is left out: it listens on every interface, and unshare and ip made no network namespace.");
  const python = await installContextForge();
  if (python) gateways.push(enter("ContextForge", await startContextForge(rig, python), 0.1));
  else print("ContextForge is left out: it needs Python 3.11 or newer, and the network once.");

  const entrants = [toolbus, traced, deployed, hosted, floor, ...gateways];
  for (const one of entrants)
    await measure(one, { callers: CALLERS, calls: warmUp * one.share, call: echoCall(one.client) });
  for (const one of interleave(entrants, rounds)) {
    const call = echoCall(one.client);
    const busy = await measure(one, { callers: CALLERS, calls: calls * one.share, call });
    const lone = await measure(one, { callers: 1, calls: loneCalls, call });
    one.rate.push(busy.callsPerSecond);
    one.cpu.push(busy.cpuMicrosecondsPerCall);
    one.p50Ms.push(median(lone.latenciesMs));
  }

  for (const { name, p50Ms, rate, cpu } of entrants) {
    const range = `${Math.min(...rate).toFixed(0)} to ${Math.max(...rate).toFixed(0)}`;
    print(
      `${name.padEnd(17)} p50 ${median(p50Ms).toFixed(2)} ms at 1 caller; at ${CALLERS}, ${median(rate).toFixed(0)} calls/s (${range}) and ${median(cpu).toFixed(0)} µs of CPU a call`,
    );
  }
  const withTracing = (figure: "rate" | "cpu"): string => (median(traced[figure]) / median(toolbus[figure])).toFixed(2);
  const sent = warmUp + rounds * (calls + loneCalls);
  const spansPerCall = sink.spans / sent;
  print(
    `Tracing: ${withTracing("rate")}× the calls a second, ${withTracing("cpu")}× the CPU a call, ${spansPerCall.toFixed(2)} spans a call received`,
  );
  if (sink.spans === 0) throw new Error("The traced stack exported no span.");
  print(`Deployed means a key, a rate and tracing: ${(deployedSink.spans / sent).toFixed(2)} spans a call received`);
  const fastest = gateways.reduce((best, one) => (median(one.rate) > median(best.rate) ? one : best));
  judge(`Calls a second, against ${fastest.name}`, median(toolbus.rate) / median(fastest.rate), { atLeast: 2 });
  judge("CPU a call, against the floor", median(toolbus.cpu) / median(floor.cpu), { atMost: 2 });
  judge(
    `Calls a second with a key, a rate and tracing, against ${fastest.name}`,
    median(deployed.rate) / median(fastest.rate),
    { atLeast: 2.5 },
  );
  judge("CPU a call with a key, a rate and tracing, against a plain call", median(deployed.cpu) / median(toolbus.cpu), {
    atMost: 1.6,
  });
  judge(`Calls a second when hosting, against ${fastest.name}`, median(hosted.rate) / median(fastest.rate), {
    atLeast: 2,
  });
}
