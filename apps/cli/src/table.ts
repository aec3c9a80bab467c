import { spelledOut } from "./agent/terminal.ts";

const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu;

/** In a terminal's columns. */
const widthOf = (text: string): number => Array.from(text.replace(/\p{M}/gu, "").replace(WIDE, "..")).length;

/** Lines of cells in columns. Numbers are set to the right, under their headings, and no text is obeyed or hidden. */
export function table(rows: (string | number)[][]): string {
  const textOf = (cell: string | number): string =>
    typeof cell === "number" ? cell.toLocaleString("en") : spelledOut(cell).replaceAll("\n", "\\n");
  const texts = rows.map((row) => row.map(textOf));
  const columns = (rows.at(-1) ?? []).map((last, at) => ({
    isNumeric: typeof last === "number",
    width: texts.reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), 0),
  }));
  const lineOf = (row: string[]): string[] =>
    columns.map(({ isNumeric, width }, at) => {
      const text = row[at] ?? "";
      const padding = " ".repeat(width - widthOf(text));
      return isNumeric ? padding + text : text + padding;
    });
  return texts.map((row) => `${lineOf(row).join("  ").trimEnd()}\n`).join("");
}
