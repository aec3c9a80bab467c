import { existsSync } from "node:fs";

export const PROJECT_FILE = "toolbus.yaml";

/** Whether the working folder describes a stack of its own, in place of the examples. */
export const inProject = (): boolean => existsSync(PROJECT_FILE);
