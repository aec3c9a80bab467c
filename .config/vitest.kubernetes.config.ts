import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["apps/e2e/src/**/*.kubernetes.test.ts"],
    globalSetup: "libs/testkit/src/global-setup.ts",
    fileParallelism: false,
    reporters: ["verbose"],
    testTimeout: 1_200_000,
    hookTimeout: 900_000,
    expect: { poll: { timeout: 120_000, interval: 500 } },
  },
});
