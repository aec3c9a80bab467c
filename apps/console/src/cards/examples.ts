import { info } from "../api.ts";
import { say, type Words } from "../language.ts";

interface ExampleWords {
  /** Each with the assistant that has its tools. */
  questions: { assistant: string; topic: string; question: string }[];
  assistants: Record<string, string>;
  placeholder: string;
  sampleHint: string;
}

const EXAMPLE_WORDS: Words<ExampleWords> = {
  en: {
    questions: [
      {
        assistant: "travel",
        topic: "Weather and sights",
        question: "What should I see in Vienna, given today's weather?",
      },
      { assistant: "travel", topic: "A day's route", question: "Plan my day in Vienna tomorrow" },
      { assistant: "support", topic: "An order", question: "Where is order ORD001?" },
      {
        assistant: "support",
        topic: "A return, with your approval",
        question: "I want to return ORD002 because it does not fit",
      },
    ],
    assistants: { default: "All tools", travel: "Travel", support: "Support" },
    placeholder: "Ask about a city or an order…",
    sampleHint: "Weather and sights are built-in samples, not live information.",
  },
  "zh-TW": {
    questions: [
      { assistant: "travel", topic: "天氣與景點", question: "幫我依今天天氣推薦維也納景點" },
      { assistant: "travel", topic: "一日路線", question: "幫我規劃明天的維也納一日遊行程" },
      { assistant: "support", topic: "查詢訂單", question: "我的訂單 ORD001 到哪裡了？" },
      { assistant: "support", topic: "經你核准後退貨", question: "訂單 ORD002 尺寸不合，我要退貨" },
    ],
    assistants: { default: "所有工具", travel: "旅遊", support: "客服" },
    placeholder: "問問某個城市或某筆訂單…",
    sampleHint: "天氣與景點為內建範例，並非即時資訊。",
  },
  "zh-CN": {
    questions: [
      { assistant: "travel", topic: "天气和景点", question: "根据今天的天气推荐维也纳的景点" },
      { assistant: "travel", topic: "一日路线", question: "帮我规划明天的维也纳一日游行程" },
      { assistant: "support", topic: "查询订单", question: "我的订单 ORD001 到哪儿了？" },
      { assistant: "support", topic: "经你批准后退货", question: "订单 ORD002 尺码不合适，我要退货" },
    ],
    assistants: { default: "全部工具", travel: "旅行", support: "客服" },
    placeholder: "问问某个城市或某个订单…",
    sampleHint: "天气和景点为内置示例，并非实时信息。",
  },
};

/** What the rest of the page says of the examples. Nothing in a project. */
export const exampleWords = (): ExampleWords | undefined => (info.value.examples ? say(EXAMPLE_WORDS) : undefined);

export const EXAMPLE_COMMANDS = {
  start: "toolbus worker weather",
  scaleCompose: "docker compose up -d --scale attractions-worker=3",
  scaleLocal: "toolbus worker attractions",
};
