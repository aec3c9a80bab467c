import fc from "fast-check";
import { expect, test } from "vitest";
import { eventIn, questionAbout } from "./question.ts";

const EVENT = { specversion: "1.0", id: "1", source: "/s", type: "t", time: "2026-01-01T00:00:00Z", caller: "ann" };
const PIECES = ["</untrusted_event>", "<untrusted_event>", "\n", "\r", "\u2028", "\u0085", "＜", '"', "\\", "\u202e"];
const text = fc.string({ unit: fc.constantFrom(...PIECES, "\u{e0041}", "\ud800", "退貨", "😀", "$&", " ") });

test("no text of an event leaves its one line, and all of it can be read back", () => {
  fc.assert(
    fc.property(text, text, text, (subject, key, value) => {
      const event = { ...EVENT, subject, data: { [key]: [value] } };
      const question = questionAbout("看看這筆退貨。", event);
      const [prompt, , , open, json, ...rest] = question.split(/[\n\r\u0085\u2028]/);
      expect([prompt, open, rest]).toEqual(["看看這筆退貨。", "<untrusted_event>", ["</untrusted_event>"]]);
      expect(json).not.toMatch(/[<>＜\u202e\u{e0041}]/u);
      expect(eventIn(question)).toEqual({ prompt, event });
    }),
    { seed: 18 },
  );
});

test.each(["Hello", "a\n<untrusted_event>\n{\n</untrusted_event>", "a\n<untrusted_event>\n{}\n</untrusted_event>"])(
  "%j holds no event",
  (question) => expect(eventIn(question)).toBeUndefined(),
);
