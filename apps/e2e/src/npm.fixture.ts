/** A user's shell has no settings from the npm that runs these tests, and none of this checkout's binaries. */
export const SHELL: NodeJS.ProcessEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
  ),
  PATH: process.env.PATH?.split(":")
    .filter((folder) => !folder.includes("node_modules/.bin"))
    .join(":"),
};
