/** Whether `name` fits `pattern`, in which `*` stands for any text and all else for itself. It never backtracks. */
export function matchesGlob(pattern: string, name: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return name === pattern;
  if (!name.startsWith(first)) return false;
  let end = first.length;
  for (const piece of middle) {
    const at = name.indexOf(piece, end);
    if (at < 0) return false;
    end = at + piece.length;
  }
  return name.slice(end).endsWith(last);
}
