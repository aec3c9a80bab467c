import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest starts the largest files first, so a small one that waits for over a minute would end the run alone. */
class WaitersFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const waits = ({ moduleId }: TestSpecification): number => Number(moduleId.endsWith("/long-call.test.ts"));
    return (await super.sort(files)).toSorted((a, b) => waits(b) - waits(a));
  }
}

export default defineConfig({
  test: {
    // From the root or from one package.
    include: ["{apps,libs}/*/src/**/*.test.ts", "src/**/*.test.ts"],
    exclude: ["**/node_modules/**", "**/*.{containers,browser,kubernetes,real}.test.ts"],
    globalSetup: fileURLToPath(new URL("../libs/testkit/src/global-setup.ts", import.meta.url)),
    // Tests assert outcomes, never times, so these only bound a hang on a slow, busy machine.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    // No test mocks a module, so files can share what a process has loaded.
    isolate: false,
    maxWorkers: "100%",
    sequence: { sequencer: WaitersFirst },
  },
});
