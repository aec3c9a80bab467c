import type { Language, PendingCall, RunResult } from "@toolbus/agent-client";
import { languageOf } from "@toolbus/runtime";

// A chat client shows only text, so what AG-UI has fields for is said in words.

const WORDS = {
  en: {
    pending: "This needs your approval:",
    howToAnswer: "Reply **approve** or **reject**. Any other message drops it.",
    forStaff: "This waits for staff to approve it:",
    howToWait:
      "Send any message here to see how it stands, or **reject** to withdraw it. Ask other things in a new chat.",
    asks: "A tool asks you:",
    howToFillOne: "Reply with your answer, or with **reject** to decline.",
    howToFill: "Reply with one line for each field, as `name: value`, or with **reject** to decline.",
    misfit: "That answer was not sent, as it does not fit the form:",
    howToChoose: "Reply with your choice, or with **/decline** to decline.",
    howToDefault: "To take a field's default, write its `name:` and nothing after it.",
    noField: "This line names no field:",
    optional: "optional",
    default: "default",
    unverified: "Unverified, as no tool result or message of yours has them: ",
    restarted: "(That was cut short. Starting again.)",
  },
  "zh-CN": {
    pending: "以下操作需要您确认：",
    howToAnswer: "请回复 **确认** 或 **取消**。回复其他内容则不会执行。",
    forStaff: "以下操作正在等待工作人员审批：",
    howToWait: "在这里发送任意消息可查看进度，回复 **取消** 可撤回。其他问题请在新的对话中提出。",
    asks: "工具向您提问：",
    howToFillOne: "请直接回复答案，或回复 **取消** 拒绝回答。",
    howToFill: "请每个字段写一行，格式为 `名称: 值`，或回复 **取消** 拒绝回答。",
    misfit: "回答不符合表单要求，没有发送：",
    howToChoose: "请回复您的选择，或回复 **/decline** 拒绝回答。",
    howToDefault: "要使用默认值，只写 `名称:` 即可。",
    noField: "这一行没有对应的字段：",
    optional: "可选",
    default: "默认",
    unverified: "未经核实（工具结果和您的消息中都没有）：",
    restarted: "（以上回答中断，重新回答。）",
  },
  "zh-TW": {
    pending: "以下操作需要您確認：",
    howToAnswer: "請回覆 **確認** 或 **取消**。回覆其他內容則不會執行。",
    forStaff: "以下操作正在等待工作人員核准：",
    howToWait: "在這裡傳送任何訊息可查看進度，回覆 **取消** 可撤回。其他問題請在新的對話中提出。",
    asks: "工具向您提問：",
    howToFillOne: "請直接回覆答案，或回覆 **取消** 拒絕回答。",
    howToFill: "請每個欄位寫一行，格式為 `名稱: 值`，或回覆 **取消** 拒絕回答。",
    misfit: "回答不符合表單要求，沒有送出：",
    howToChoose: "請回覆您的選擇，或回覆 **/decline** 拒絕回答。",
    howToDefault: "要使用預設值，只寫 `名稱:` 即可。",
    noField: "這一行沒有對應的欄位：",
    optional: "選填",
    default: "預設",
    unverified: "未經核實（工具結果和您的訊息中都沒有）：",
    restarted: "（以上回答中斷，重新回答。）",
  },
};

export type Words = (typeof WORDS)["en"] & { language: Language };

export function wordsFor(question: string): Words {
  const language = languageOf(question);
  return { ...WORDS[language], language };
}

/** One wait for approval: a run can wait several times, and an answer is good for only the one it was shown. */
export interface Pause {
  runId: string;
  /** The number of the event that ended the invocation. */
  after: number;
}

const REFERENCES = / ?\(run ([\w-]{1,64}), event (\d{1,9})\)/g;
const FINAL_REFERENCE = new RegExp(`${REFERENCES.source}$`);

/** Ends a notice. The client's history brings it back to whichever replica it reaches. */
export const referenceTo = ({ runId, after }: Pause): string => `(run ${runId}, event ${after})`;

function listing(heading: string, calls: Omit<PendingCall, "id">[]): string[] {
  // In a code block, arguments cannot pass for Markdown. JSON has no line break that could end the block.
  // Without a language, Open WebUI takes the block for Python and puts a Run button on it, which approves nothing.
  const block = ["```text", ...calls.map((call) => `${call.name} ${JSON.stringify(call.arguments)}`), "```"].join("\n");
  return calls.length > 0 ? [heading, block] : [];
}

/** A reader who `isStaff` is asked to approve the staff's calls too. */
export function approvalNotice(words: Words, calls: Omit<PendingCall, "id">[], pause: Pause, isStaff = false): string {
  const waiting = calls.filter(({ approver }) => approver === "staff" && !isStaff);
  const own = calls.filter((call) => !waiting.includes(call));
  const how = waiting.length > 0 && own.length === 0 ? words.howToWait : words.howToAnswer;
  return [...listing(words.forStaff, waiting), ...listing(words.pending, own), `${how} ${referenceTo(pause)}`].join(
    "\n\n",
  );
}

/** Whether a reply ends by saying that all is up to staff, so that whatever follows it asks how that stands. */
export function waitsForStaff(reply: string): boolean {
  const ending = reply.replace(FINAL_REFERENCE, "");
  return Object.values(WORDS).some(({ howToWait }) => ending.endsWith(howToWait));
}

export function pauseIn(reply: string): Pause | undefined {
  const [, runId, after] = FINAL_REFERENCE.exec(reply) ?? [];
  return runId ? { runId, after: Number(after) } : undefined;
}

/** Whether a reply ends by asking for a form's fields, so that whatever follows it is an answer. */
export function asksForFields(reply: string): boolean {
  const ending = reply.replace(FINAL_REFERENCE, "");
  return Object.values(WORDS).some(({ howToFill, howToFillOne, howToChoose }) =>
    [howToFill, howToFillOne, howToChoose].some((how) => ending.endsWith(how)),
  );
}

/** A model that never sees a reference cannot be talked into repeating one under another question. */
export function withoutReference(text: string): string {
  return text.replace(REFERENCES, "");
}

const DECISIONS = new Map([
  ...["approve", "yes", "确认", "確認", "同意"].map((word) => [word, true] as const),
  ...["reject", "no", "取消"].map((word) => [word, false] as const),
]);

export const withoutStop = (message: string): string => message.trim().replace(/[.!。．！]{1,3}$/, "");

/** Whether a message approves or rejects. It must be one of the words alone: "yes, but…" and "yes?" are neither. */
export function decisionIn(message: string): boolean | undefined {
  return DECISIONS.get(withoutStop(message.normalize("NFKC")).toLowerCase());
}

export function unverifiedNotice(words: Words, figures: RunResult["unverified"]): string {
  return words.unverified + figures.map(({ text }) => text).join("; ");
}
