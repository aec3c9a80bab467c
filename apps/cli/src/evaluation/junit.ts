import { findingsOf, rateOf, type Verdict } from "./verdict.ts";

/** XML 1.0 has no way to write these, not even as references. */
const FORBIDDEN = /(?![\t\n\r])[\p{Cc}\p{Surrogate}\ufffe\uffff]/gu;

function escaped(text: string, special = /[<>&\r]/g): string {
  return text
    .replace(FORBIDDEN, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`)
    .replace(special, (character) => `&#${character.charCodeAt(0)};`);
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(String(value), /[<>&"\t\n\r]/g)}"`)
    .join("");
}

const seconds = (ms: number): string => (ms / 1000).toFixed(3);

function testCase(verdict: Verdict): string[] {
  const { file, status, notes, elapsedMs } = verdict;
  const [findings, rate] = [findingsOf(verdict), rateOf(verdict)];
  const tag = { passed: undefined, failed: "failure", error: "error" }[status];
  const message = findings[0]?.replaceAll(/\n\s*/g, " ") ?? "";
  const output = [...(rate ? [rate] : []), ...notes, ...(tag ? [] : findings)];
  return [
    `    <testcase${attributes({ name: file, classname: "toolbus eval", file, time: seconds(elapsedMs) })}>`,
    ...(tag ? [`      <${tag}${attributes({ message })}>${escaped(findings.join("\n"))}</${tag}>`] : []),
    ...(output.length > 0 ? [`      <system-out>${escaped(output.join("\n"))}</system-out>`] : []),
    "    </testcase>",
  ];
}

/** One test for each file, however often it was tried. */
export function junitReport(verdicts: Verdict[]): string {
  const count = (status: Verdict["status"]): number => verdicts.filter((each) => each.status === status).length;
  const totals = attributes({
    name: "toolbus eval",
    tests: verdicts.length,
    failures: count("failed"),
    errors: count("error"),
    time: seconds(verdicts.reduce((sum, { elapsedMs }) => sum + elapsedMs, 0)),
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${totals}>`,
    `  <testsuite${totals}>`,
    ...verdicts.flatMap(testCase),
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}
