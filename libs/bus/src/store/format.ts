import { parseJson, UserError } from "@toolbus/runtime";
import { z } from "zod";

/** What is kept in a bucket, a journal or a queue. */
export interface Format<T> {
  /** Letters, digits and dashes. */
  name: string;
  /** The version of the stored format. Every value is stored with it. */
  version: number;
  schema: z.ZodType<T>;
}

const storedSchema = z.object({ version: z.number(), value: z.unknown() });

/** `decode` throws a `UserError` for another version, rather than misread it. */
export function formatOf<T>({ name, version, schema }: Format<T>): {
  encode: (value: T) => string;
  decode: (text: string) => T;
} {
  return {
    encode: (value) => JSON.stringify({ version, value }),
    decode(text) {
      const stored = storedSchema.parse(parseJson(text));
      if (stored.version === version) return schema.parse(stored.value);
      throw new UserError(`The stored ${name} have format ${stored.version}, not ${version}. Upgrade Toolbus.`);
    },
  };
}
