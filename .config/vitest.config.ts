import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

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
  },
});
