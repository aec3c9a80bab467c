const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Indented JSON with a final line break, in which what a terminal would obey or an editor would hide is escaped. */
export function readableJson(value: unknown): string {
  const hidden = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\ufffe\uffff]/gu;
  return `${JSON.stringify(value, null, 2).replace(hidden, (character) => character.split("").map(escaped).join(""))}\n`;
}
