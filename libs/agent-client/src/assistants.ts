/** The one that is asked unless another is named: that called `default`, or else the first. */
export const usualAssistant = (names: readonly string[]): string =>
  names.find((name) => name === "default") ?? names[0] ?? "default";
