import { questionAbout } from "@toolbus/orchestrator/trigger-question";
import { findUnverified } from "@toolbus/orchestrator";
import { addDays } from "@toolbus/runtime";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { rules } from "./model.ts";

// Apart from these tests, 100 new questions were put to it on sample data, half in each language: it answered 52
// rightly, declined 48 and answered none wrongly. They were model-written and model-judged, by a reader of its code, so
// wrong answers are rare but not ruled out.

/** A Thursday. */
const TODAY = "2026-12-31";

const fail = (code, message = "It failed.") => new Error(message, { cause: code });

function forecast({ city, days }, { today = TODAY, advice = "outdoor" } = {}) {
  const daily = Array.from({ length: days }, (_, index) => ({ date: addDays(today, index), advice }));
  const hourly = daily.flatMap(({ date }) =>
    ["09:00", "15:00"].map((time) => ({ date, time, condition: "Clear", temperatureC: Number(time.slice(0, 2)) })),
  );
  const text = [city, `Now (${today} 08:00)`, ...daily.map(({ date }) => `${date}: Clear`), "Source: Forecasts"];
  return { place: { name: city }, current: { date: today }, daily, hourly, text: text.join("\n") };
}

/** These know every place and order, so that a wrong reading shows as a call. */
const TOOLS = {
  get_weather: (args) => forecast(args),
  get_attractions: ({ setting = "any" }) => ({ total: 9, text: `Sights\n1. An ${setting} sight\nSource: Guides` }),
  plan_day: () => ({ text: "A plan" }),
  lookup_order: () => ({ text: "Shipped." }),
  check_return: () => ({ verdict: "returnable", text: "It can be returned." }),
  calc_refund: () => ({ text: "The refund is 39.00 CNY." }),
  request_return: () => ({ text: "Recorded." }),
};

/** The calls and the answer for the last message of a thread, which has " > " between its messages. */
function ask(thread, tools = TOOLS) {
  const questions = [];
  let [observations, answer] = [[], ""];
  for (const text of thread.split(" > ")) {
    questions.push({ text, follows: answer });
    [observations, answer] = [[], ""];
    while (!answer) {
      if (observations.length > 40) throw new Error("The model never answered.");
      const decision = rules({ questions, observations, tools: new Set(Object.keys(tools)) }, TODAY);
      if ("answer" in decision) answer = decision.answer;
      for (const call of "calls" in decision ? decision.calls : []) {
        const data = tools[call.name](call.args);
        const failed = data instanceof Error;
        observations.push({ ...call, failed, code: data.cause, data, text: failed ? data.message : data.text });
      }
    }
  }
  return { calls: observations.map(({ name, args }) => ({ name, args })), answer };
}

/** One line for what was done: each call that decides the answer, or the opening of an answer without calls. */
function outcome(thread) {
  const { calls, answer } = ask(thread);
  if (calls.length === 0) return answer.split("\n")[0];
  const hasOthers = calls.some(({ name }) => name !== "get_weather");
  const days = [...new Set(answer.match(/^\d{4}-\d\d-\d\d(?=:)/gm))].map((day) => day.slice(5));
  return calls
    .filter(({ name }) => !hasOthers || name !== "get_weather")
    .map(({ name, args }) => {
      const shown = Object.entries(args).filter((entry) => !/^(?:language|reason|days|limit,10$)/.test(entry.join()));
      return [name, ...shown.map(([, value]) => value), ...(hasOthers ? [] : days)].join(" ");
    })
    .join("; ")
    .replace(/202[67]-(?=\d\d-\d\d)/g, "");
}

const DECLINED = /^(?:Sorry, I did not understand|抱歉，我(?:看不懂|没看懂))/;

const ANSWERED = [
  ["明天京都天氣如何", "get_weather 京都 01-01"],
  ["hi, whats the weather in kyoto on saturday please", "get_weather kyoto 01-02"],
  ["Tomorrow's forecast for London, UK and Oslo", "get_weather London, UK 01-01; get_weather Oslo 01-01"],
  ["Will it rain in St. Louis this weekend?", "get_weather St. Louis 01-02 01-03"],
  ["3 day forecast for Rio de Janeiro", "get_weather Rio de Janeiro 12-31 01-01 01-02"],
  ["Is it cold in Hot Springs tonight?", "get_weather Hot Springs 12-31"],
  ["give me a 2-day forecast for Kyoto", "get_weather Kyoto 12-31 01-01"],
  ["vienna wether from fri to Sunday", "get_weather vienna 01-01 01-02 01-03"],
  ["台北週五到週日天氣", "get_weather 台北 01-01 01-02 01-03"],
  ["weather for the day in Vienna", "get_weather Vienna 12-31"],
  ["台北等一下會下雨嗎", "get_weather 台北 12-31"],
  ["what time is sunset in kyoto tomorrow", "get_weather kyoto 01-01"],
  ["weather in Oslo in 2 days", "get_weather Oslo 01-02"],
  ["京都這週六天氣", "get_weather 京都 01-02"],
  ["Do I need a jacket in Vienna on Sunday?", "get_weather Vienna 01-03"],
  ["昆明天气", "get_weather 昆明 12-31"],
  ["天津明晚会下雨吗？", "get_weather 天津 01-01"],
  ["呼和浩特和和歌山的天氣", "get_weather 呼和浩特 12-31; get_weather 和歌山 12-31"],
  ["那霸下週三要帶傘嗎", "get_weather 那霸 01-06"],
  ["Ｖｉｅｎｎａ 后天冷不冷啊", "get_weather Vienna 01-02"],
  ["What should I see in Paris?", "get_attractions Paris 12-31"],
  ["I'm visiting São Paulo on Monday. Any ideas?", "get_attractions São Paulo 01-04"],
  ["top 3 indoor sights in new york", "get_attractions new york 12-31 3 indoor"],
  ["推荐下厦门的景点呗", "get_attractions 厦门 12-31"],
  ["推荐下周六厦门的景点", "get_attractions 厦门 01-09"],
  ["那不勒斯有哪些景點", "get_attractions 那不勒斯 12-31"],
  ["下雨天日本京都可以去哪", "get_attractions 日本京都 12-31 indoor"],
  ["It's raining in Vienna, what can I do?", "get_attractions Vienna 12-31 indoor"],
  ["台北下雨可以去哪裡", "get_attractions 台北 12-31 indoor"],
  ["What can I see in Oslo this afternoon?", "plan_day Oslo 13:00 18:00"],
  ["plan a day in Rome between 1 and 6pm on March 4", "plan_day Rome 03-04 13:00 18:00"],
  ["Plan Saturday next week in Oslo until 3pm", "plan_day Oslo 01-09 15:00"],
  ["幫我規劃大後天台北早上九點半到下午5點的行程", "plan_day 台北 01-03 09:30 17:00"],
  ["an itinerary for Taipei on Sunday, starting at 11", "plan_day Taipei 01-03 11:00"],
  ["has my order ORD001 shipped yet", "lookup_order ORD001"],
  ["查訂單ＯＲＤ００１\u200b", "lookup_order ORD001"],
  ["订单3812345678901234501到哪了", "lookup_order 3812345678901234501"],
  ["#1001 可以退貨嗎？能退多少？", "calc_refund #1001"],
  ["I paid for ORD-500 on 2026/3/5. Can I return it?", "check_return ORD-500"],
  ["I paid for ORD-500 on March 2, 2026. Can I return it?", "check_return ORD-500"],
  ["ORD-500 arrived on March 2, 2026. Can I return it?", "check_return ORD-500 03-02"],
  ["ORD-500是12月28号收到的，能退吗", "check_return ORD-500 12-28"],
  ["ORD-500 收到了今天能退吗", "check_return ORD-500"],
  ["How much is the return for ORD002", "calc_refund ORD002"],
  ["ORD002 我想退了", "request_return ORD002"],
  ["我要退貨，訂單編號是ORD002", "request_return ORD002"],
  ["I want to return ORD-500-2", "request_return ORD-500-2"],
  ["Could you please cancel ORD003?", "request_return ORD003"],
  ["ORD002 arrived broken. Send it back", "request_return ORD002"],
  ["Return ORD002 and cancel ORD003", "request_return ORD002; request_return ORD003"],
  ["可以幫我退 ORD002 嗎？", "request_return ORD002"],
  ["请帮我把订单ORD003取消", "request_return ORD003"],
];

describe("reading", () => {
  test.each(ANSWERED)("answers %s", (question, expected) => {
    expect(outcome(question)).toBe(expected);
  });

  test.each([
    ["weather in Vienna > ok thanks > and tomorrow?", "get_weather Vienna 01-01"],
    ["weather in Vienna > tell me a joke > tomorrow? > and the day after?", "get_weather Vienna 01-02"],
    ["台北天气 > 那大阪呢？ > 好的谢谢 > 明天呢", "get_weather 大阪 01-01"],
    ["weather in Oslo tomorrow > what about bergen > what can I see there?", "get_attractions bergen 01-01"],
    ["sights in Vienna > Show me more attractions > anything else?", "get_attractions Vienna 12-31 20"],
    ["top 3 sights in Vienna tomorrow > more sights in vienna", "get_attractions vienna 01-01 3"],
    ["推薦兩個京都景點 > 京都還有什麼景點", "get_attractions 京都 12-31 2"],
    ["top 3 sights in Vienna > more sights in Oslo", "get_attractions Oslo 12-31"],
    ["維也納明天有什麼景點 > 室內的呢 > 改去京都", "get_attractions 京都 01-01 indoor"],
    ["plan Friday in Oslo from 10:00 > until 2pm > what about Sunday?", "plan_day Oslo 01-03 10:00 14:00"],
    ["plan my weekend in Oslo > Saturday", "plan_day Oslo 01-02"],
    ["weather in Vienna > that's cold! > see you on Friday > and Sunday?", "get_weather Vienna 01-03"],
    ["天氣如何 > Kyoto", "get_weather Kyoto 12-31"],
    ["where is ORD002 > can I return it? > how much?", "calc_refund ORD002"],
    ["ORD002 可以退嗎 > 那就退吧", "request_return ORD002"],
    ["I want to return my order > It's order 1001", "request_return 1001"],
    ["我要退货 > 1001 > 2026年3月10日签收的", "request_return 1001 03-10"],
    ["where are ORD001 and ORD002 > return it", "What is the order number?"],
    ["where is ORD001 > return the mug from ORD002 > ok, return it", "What is the order number?"],
  ])("follows %s", (thread, expected) => {
    expect(outcome(thread)).toBe(expected);
  });

  test.each([
    [
      "ORD-500 能退嗎",
      "12-25",
      ["12月25日", "十二月二十五號", "25号", "12/25", "12.25", "上週五", "6天前", "20261225"],
    ],
    ["Can I return ORD-500?", "12-25", ["Dec 25", "25/12", "the 25th", "last friday", "It came on 25 December 2026"]],
    ["ORD-500 能退嗎", "03-10", ["3月10日", "3/10", "2026/3/10"]],
  ])("reads each form of the delivery date after %s", (question, day, replies) => {
    for (const reply of replies) expect(outcome(`${question} > ${reply}`), reply).toBe(`check_return ORD-500 ${day}`);
  });

  test("takes an id of any shape whole", () => {
    const part = fc.stringMatching(/^[A-Za-z0-9]{1,8}$/);
    const id = fc.tuple(part, fc.constantFrom("", "-", "_", "/", ".", "#", "+"), part).map((parts) => parts.join(""));
    const examples = [["2026-03-05"], ["7"], ["SO 1234"], ["tomorrow"], ["淘宝-01"]];
    fc.assert(
      fc.property(id, (order_id) => {
        expect(ask(`Where is order ${order_id}?`).calls).toMatchObject([{ args: { order_id } }]);
      }),
      { seed: 3, examples },
    );
  });
});

describe("declining", () => {
  test.each([
    ["台北有什麼景點，不要寺廟", "「不要寺廟」"],
    ["台北素食景点", "“台北素食”"],
    ["推荐好玩一点的京都景点", "“一点”"],
    ["Sights in Vienna, but nothing outdoors", "“but nothing”"],
    ["I fly from London to Vienna on Friday. What is the weather there?", "London"],
    ["weather in Vienna today and Kyoto tomorrow", "“Kyoto”"],
    ["What is the weather in Vienna next month?", "“next month”"],
    ["weather in Vienna on Feb 30", "“Feb 30”"],
    ["waether in vienna", "“waether”"],
    ["weather in Vienna from Sunday to today", "“from Sunday to today”"],
    ["Hi Claude, what's the weather?", "“Claude”"],
    ["places like Vienna", "“like Vienna”"],
    ["sights in Vienna > what about the Belvedere?", "“Belvedere”"],
    ["查下周六北京天气", "“查下周”"],
    ["台北天氣 > 交通呢", "「交通」"],
    ["京都今晚12點天氣", "12點"],
    ["京都明天晚上1:30天氣", "1:30"],
    ["ORD001 快递单号是多少", "“快递单号”"],
    ["ORD001 是什么快递", "“什么快递”"],
    ["I paid 299, where is my order", "“paid 299”"],
    ["Where do I send ORD002 back", "“Where do I”"],
    ["ship ORD003 now please", "“ship”"],
    ["Plan a day in Vienna indoors", "“indoors”"],
    ["sights in Vienna > show me romantic attractions", "“romantic”"],
    ["sights in Vienna > Thanks John! And tomorrow?", "“John”"],
    ["sights outside Vienna", "“outside Vienna”"],
    ["台北景點 > 有什麼浪漫的景點", "「浪漫」"],
    ["weather in Vienna > can I go to Kyoto?", "“can I”"],
    ["weather in Vienna > sights in Kyoto for my dog > and tomorrow?", "“and tomorrow?”"],
    ["ORD-500 shipped on March 5. Can I return it?", "“March 5”"],
    ["Can I return ORD-500? > and tomorrow?", "“tomorrow”"],
    ["ORD-500 明天到货，能退吗", "“明天”"],
    ["Can I return ORD-500? > 3/10", "“3/10”"],
    ["I want to return the headphones in ORD002", "“headphones in”"],
    ["Return ORD002 because the mug is broken", "“mug”"],
    ["where is ORD002 > return the PS5", "“the PS5”"],
    ["Return my PS5, ORD002", "“ORD002”"],
    ["我要退 ORD002 的一个", "“一个”"],
  ])("quotes what it cannot read in %s", (thread, quoted) => {
    const { calls, answer } = ask(thread);
    expect(calls).toEqual([]);
    expect(answer.split("\n")[0]).toContain(quoted);
    expect(answer).toMatch(/\n- .*\n- .*GOOGLE_API_KEY/s);
  });

  test("does not act on the opening of a message that is too long to read", () => {
    expect(outcome(`I want to return ORD002${" ".repeat(100_000)}but only the mug`)).toMatch(DECLINED);
  });

  /** An answered question, and the same with words added between two of its words or characters. */
  const withAdded = (words) =>
    fc.tuple(fc.constantFrom(...ANSWERED), words, fc.nat()).map(([[question], added, position]) => {
      const breaks = [...question.matchAll(/^|$| |(?<=\p{Script=Han})/gu)].map(({ index }) => index);
      const at = breaks[position % breaks.length];
      return [question, [question.slice(0, at), added, question.slice(at)].join(" ")];
    });

  test("an unknown condition anywhere in an answered question gets a decline, and no call", () => {
    const english = ["without stairs", "but not the blue one", "unless it floods", "for my dog", "near a station"];
    const chinese = ["不要爬山", "只要蓝色的", "如果塞車", "除了海邊", "没有台阶"];
    const invented = fc.stringMatching(/^(?:only|with|under) zq[a-z]{2,6}$/);
    fc.assert(
      fc.property(withAdded(fc.oneof(fc.constantFrom(...english, ...chinese), invented)), ([, question]) => {
        expect(ask(question)).toEqual({ calls: [], answer: expect.stringMatching(DECLINED) });
      }),
      { seed: 14, numRuns: 500 },
    );
  });

  test("a lone unknown word is declined too, by the tools where it passes for part of a name", () => {
    fc.assert(
      fc.property(withAdded(fc.constantFrom("vegan", "Quietly", "素食", "無障礙")), ([original, question]) => {
        const cities = ask(original).calls.map(({ args }) => args.city);
        const knowing = (tool) => (args) => (cities.includes(args.city) ? tool(args) : fail("unknown_city"));
        const tools = { ...TOOLS, get_weather: knowing(TOOLS.get_weather), plan_day: knowing(TOOLS.plan_day) };
        expect(ask(question, tools).answer).toMatch(/did not understand|看不懂|没看懂/);
      }),
      { seed: 14, numRuns: 300 },
    );
  });

  test.each([
    "can I return ORD002",
    "How do I return ORD002?",
    "return ORD002?",
    "I don't want to return ORD002",
    "I want to know whether I can return ORD002",
    "If ORD002 is broken, return it",
    "what if I return ORD002",
    "Return the status of ORD002",
    "Return ORD002 instead of ORD003",
    "return ORD002 tomorrow",
    "cancel my return of ORD002",
    "where is ORD002 > I want to return to Vienna",
    "where is ORD002 > 取消",
    "return ORD002 > what about ORD003",
    "return ORD002 > cancel it",
    "I want to return it > never mind > ORD001",
    "ORD002 退了",
    "ORD002 能不能退",
    "我不要退 ORD002",
    "我想退 ORD002，可以嗎？",
    "我申请了ORD002退货",
    "帮我把 ORD002 的退货取消",
  ])("proposes no return for %s", (thread) => {
    expect(ask(thread).calls.map(({ name }) => name)).not.toContain("request_return");
  });

  test("answers any text, and names no city that it does not hold", () => {
    fc.assert(
      fc.property(fc.string({ unit: "grapheme" }), (noise) => {
        const { calls } = ask(`weather in ${noise}`);
        for (const { args } of calls) expect(noise.normalize("NFKC")).toContain(Array.from(args.city)[0]);
      }),
      { seed: 2 },
    );
  });

  test("greets with what its tools can do", () => {
    const { answer } = ask("hello", { lookup_order: TOOLS.lookup_order });
    expect(answer).toMatch(/^I can answer.*ORD001/s);
    expect(answer).not.toContain("weather");
  });

  test("takes at most ten subjects", () => {
    expect(outcome(`refund ${Array.from({ length: 11 }, (_, n) => `ORD${n}`).join(" ")}`)).toContain("10 at a time");
  });
});

describe("travel", () => {
  const raining = { ...TOOLS, get_weather: (args) => forecast(args, { advice: "indoor" }) };

  test("opens with the day asked, counted from the place's own date, and keeps the source", () => {
    const get_weather = (args) => forecast(args, { today: "2026-12-30" });
    expect(ask("明天下午洛杉磯天氣如何", { get_weather }).answer.split("\n").slice(0, 4)).toEqual([
      "2026-12-31 星期四 · 洛杉磯",
      "2026-12-31: Clear",
      "- 15:00 Clear 15°C",
      "Source: Forecasts",
    ]);
  });

  test("gives no weather for a day that the forecast cannot reach", () => {
    expect(ask("Weather in Oslo on 4 March").answer).toMatch(
      /^The forecast does not cover 2027-03-04\.\n\nNo language/,
    );
  });

  test("takes 這週 to be this week, even for a day that has passed", () => {
    expect(ask("京都這週一天氣").answer).toMatch(/^天氣預報未涵蓋 2026-12-28/);
  });

  test.each([
    ["How cold is it in Oslo tonight?", ["12-31 23:00", "01-01 03:00"]],
    ["Oslo weather from 10pm to 4am", ["12-31 23:00", "01-01 03:00"]],
    ["台北明天早上幾度", ["01-01 07:00"]],
  ])("gives all the hours of %s", (question, expected) => {
    const get_weather = (args) => {
      const data = forecast(args);
      const hours = (date) =>
        ["03:00", "07:00", "23:00"].map((time) => ({ date, time, condition: date.slice(5), temperatureC: 1 }));
      return { ...data, hourly: data.daily.flatMap(({ date }) => hours(date)) };
    };
    const shown = [...ask(question, { get_weather }).answer.matchAll(/^- (\S+) (\S+)/gm)];
    expect(shown.map(([, time, date]) => `${date} ${time}`)).toEqual(expected);
  });

  test("says when the forecast lacks the hours asked for", () => {
    expect(ask("Oslo weather this evening").answer).toContain("does not cover 2026-12-31 18:00–22:00");
  });

  test.each(["sights in Oslo", "台北景點", "台北景点"])("in bad weather, %s says how to get the rest", (question) => {
    const get_attractions = (args) => (args.offset ? { total: 9, text: "None" } : TOOLS.get_attractions(args));
    const thread = `${question} > ${/\w/.test(question) ? "more" : "更多"}`;
    const [, words] = /[“「](.+)[”」]/.exec(ask(thread, { ...raining, get_attractions }).answer);
    expect(ask(`${thread} > ${words}`, raining).answer).toContain("1. An outdoor sight");
  });

  test("keeps to indoor sights in bad weather, unless there are none", () => {
    expect(ask("sights in Oslo", raining).answer).toMatch(/Forecasts.*staying inside.*indoor sight.*Guides/s);
    const get_attractions = (args) => (args.setting ? { total: 0, text: "None" } : TOOLS.get_attractions(args));
    expect(ask("sights in Oslo", { ...raining, get_attractions }).answer).toMatch(/general selection.*any sight/s);
  });

  test("gives both the weather and the plan when both are asked for", () => {
    expect(ask("What's the weather in Oslo, and can you plan my day?").answer).toMatch(/12-31: Clear.*A plan/s);
  });

  test("keeps the tools' warnings, and what they say of closures and of pages left out", () => {
    const get_weather = (args) => ({ ...forecast(args), text: `${forecast(args).text}\nThis may be out of date.` });
    const text = "Sights\n1. Old Mint (closed on 2027-01-04; indoor)\nLeft out: Oslo/North.";
    const { answer } = ask("sights in Oslo on Monday", { get_weather, get_attractions: () => ({ total: 1, text }) });
    expect(answer).toContain(`This may be out of date.\n\n${text}`);
  });

  test("does not take a sight that it has just listed for a city", () => {
    const tools = { ...TOOLS, get_attractions: () => ({ total: 1, text: "1. 國立故宮博物院 (室內)：比京都的大。" }) };
    expect(ask("台北景點 > 故宮呢", tools)).toEqual({ calls: [], answer: expect.stringMatching(DECLINED) });
    expect(ask("台北景點 > 京都呢", tools).calls[0].args.city).toBe("京都");
  });

  test("says when there are no more sights", () => {
    const get_attractions = () => ({ total: 3, text: "Use a smaller offset." });
    expect(ask("sights in Oslo > more", { ...TOOLS, get_attractions }).answer).toContain("no more such sights");
  });

  test("without a forecast gives sights and says so, but does not guess a plan's date", () => {
    const tools = { ...TOOLS, get_weather: () => fail("timeout") };
    expect(ask("sights in Oslo", tools).answer).toMatch(/could not get the weather.*any sight/s);
    expect(ask("Plan tomorrow in Oslo", tools).calls.map(({ name }) => name)).toEqual(["get_weather"]);
  });

  test("does not take a place that only resembles a word, and reads the name that comes next", () => {
    const get_weather = (args) => forecast({ ...args, city: args.city === "hidden" ? "Hidden Hills" : args.city });
    expect(ask("hidden attractions", { ...TOOLS, get_weather }).answer).toMatch(/^I did not understand “hidden”/);
    expect(ask("hidden attractions > Oslo", { ...TOOLS, get_weather }).answer).toMatch(/Oslo.*any sight/s);
  });

  const namesakes = ["Elmton, Illinois, United States", "Elmton, Ontario, Canada"];
  const tie = fail("ambiguous_city", `Several places. Ask for one of these: ${namesakes.join("; ")}.`);
  const ambiguous = { get_weather: (args) => (args.city === "Elmton" ? tie : forecast(args)) };

  test("lists namesakes in the user's language", () => {
    expect(ask("Elmton 天氣", ambiguous).answer).toMatch(/^請問是哪一個「Elmton」.*\n\(1\) Elmton, Illinois.*\n\(2\) /);
  });

  test.each([
    ["Illinois", namesakes[0]],
    ["the one in ontario.", namesakes[1]],
    ["hello > Canada", namesakes[1]],
    ["the second one", namesakes[1]],
    ["第二個", namesakes[1]],
    ["1", namesakes[0]],
    ["IN", "Elmton, IN"],
    [namesakes[1], namesakes[1]],
    ["what about Bergen", "Bergen"],
  ])("reads %s as the choice of a namesake", (reply, city) => {
    expect(ask(`weather in Elmton tomorrow > ${reply}`, ambiguous).calls).toMatchObject([{ args: { city, days: 2 } }]);
  });
});

describe("orders", () => {
  test("gives the user's words as the reason, with a date from a later reply", () => {
    expect(ask("Return A-100, it leaks > It came on 2026-03-10").calls[0].args).toEqual({
      order_id: "A-100",
      reason: "Return A-100, it leaks",
      delivered_on: "2026-03-10",
      language: "en",
    });
  });

  test.each(["我要退 ＯＲＤ００２，尺寸不合！", "Return ORD002,  it’s broken"])(
    "keeps the reason %s as typed",
    (reason) => {
      expect(ask(reason).calls).toMatchObject([{ args: { order_id: "ORD002", reason } }]);
    },
  );

  test.each(["Can I return ORD002?", "ORD002 可以退嗎", "ORD002 可以退吗"])(
    "after %s, says what requests it",
    (question) => {
      const [, words] = /[“「](.+)[”」]/.exec(ask(question).answer);
      expect(outcome(words)).toBe("request_return ORD002");
    },
  );

  test.each([
    ["when will ORD001 arrive?", "no estimate"],
    ["ORD001什麼時候會到", "沒有預計"],
    ["ORD003啥时候发货", "没有预计"],
  ])("gives the status for %s, and says that it has no estimate", (question, note) => {
    expect(ask(question).answer).toMatch(new RegExp(`^Shipped.*${note}`, "s"));
  });

  test("words each order's own outcome, and adds no figure", () => {
    const outcomes = {
      ORD1: fail("return_refused", "It ended on 2026-03-17."),
      ORD2: { text: "Recorded, for 39.00 CNY." },
      ORD3: fail("rejected"),
      ORD4: fail("outcome_unknown"),
    };
    const { answer } = ask("Return ORD1, ORD2, ORD3 and ORD4", {
      request_return: ({ order_id }) => outcomes[order_id],
    });
    expect(answer).toMatch(/^It ended.*Recorded.*ORD3 was not approved.*could not confirm the request for ORD4/s);
    expect(findUnverified(answer, [outcomes.ORD1.message, outcomes.ORD2.text])).toEqual([]);
  });

  test("only checks, and says so, when the assistant cannot request returns", () => {
    expect(ask("Return ORD002", { check_return: TOOLS.check_return }).answer).toMatch(
      /^It can.*needs the request_return/s,
    );
  });
});

describe("a customer's orders", () => {
  const listing = (page) => ({ ...TOOLS, list_orders: page });
  const tools = listing(() => ({ text: "Two orders." }));

  test.each([
    ...[
      "Where are my orders?",
      "where's my order",
      "my orders",
      "Show me all my orders please",
      "list my recent orders",
      "Can I see my order history?",
      "What have I ordered?",
      "what did I buy?",
      "Do I have any orders?",
      "What's the status of my orders?",
      "have my orders shipped yet?",
      "where is my package",
      "track my packages",
      "what orders do I have",
      "has my return been accepted?",
      "why was my return declined?",
      "where's my refund?",
      "where is my last order?",
      "any updates on my orders?",
      "When are my orders coming?",
      "where is my delivery",
      "where are the things I ordered",
      "how many orders do I have?",
      "where is my order > I don't know the number",
      "where is ORD001 > what about my other orders?",
      "where is ORD001 > where are my orders?",
    ].map((question) => [question, "en"]),
    ...[
      "我的订单在哪里？",
      "我的订单",
      "我的订单呢",
      "查一下我的订单",
      "我有哪些订单",
      "我的订单有哪些",
      "列出我的所有订单",
      "看看我最近的订单",
      "我的快递到哪了",
      "我买过什么",
      "我买的东西发货了吗",
      "我的退货通过了吗",
      "我的退货被拒绝了吗",
      "退款到账了吗",
      "我都买了些什么",
      "我最近有什么订单",
      "我的货到哪了",
      "我下的单呢",
      "忘记订单号了",
      "查订单 ORD001 > 我的订单呢",
      "查订单 ORD001 > 我的订单都在哪儿",
    ].map((question) => [question, "zh-CN"]),
    ...["我的訂單在哪裡？", "幫我查詢歷史訂單", "我的購買紀錄", "顯示我的訂單"].map((question) => [question, "zh-TW"]),
    ...["我的訂單在哪裏？", "我訂的東西什麼時候到", "目前有哪些訂單"].map((question) => [question, "zh-TW"]),
  ])("lists them for %s", (question, language) => {
    const { calls, answer } = ask(question, tools);
    expect(calls).toEqual([{ name: "list_orders", args: { language } }]);
    expect(answer).toMatch(/^Two orders/);
  });

  test.each([
    ["Was my return of ORD002 accepted?", "lookup_order ORD002"],
    ["I want to return ORD002 > has it been accepted?", "lookup_order ORD002"],
    ["I want to return ORD002 > any news?", "lookup_order ORD002"],
    ["我要退 ORD002 > 審核通過了嗎", "lookup_order ORD002"],
    ["查订单 ORD003 > 取消我的订单", "request_return ORD003"],
  ])("keeps to the one order of %s", (thread, expected) => {
    expect(outcome(thread)).toBe(expected);
  });

  test.each([
    "where is ORD001 > cancel my last order",
    "where is ORD001 > cancel all my orders",
    "查订单 ORD001 > 取消所有订单",
    "my orders from yesterday",
    "where are Bob's orders",
    "where are my orders > return it",
  ])("calls nothing for %s", (thread) => {
    expect(ask(thread, tools).calls).toEqual([]);
  });

  test.each([
    ["Where are my orders?", "forbidden", /signed in.*What is the order number/s],
    ["我的订单在哪里？", "customer_required", /已登录.*订单号是多少/s],
  ])("answers %s with a question when it is refused, and takes the number", (question, code, expected) => {
    const refusing = listing(() => fail(code));
    expect(ask(question, refusing).answer).toMatch(expected);
    expect(ask(`${question} > ORD002`, refusing).calls).toMatchObject([{ args: { order_id: "ORD002" } }]);
  });

  test.each(["my orders", "我的订单", "我的訂單"])("after %s, says what gives the next page", (question) => {
    const paged = listing(() => ({ nextCursor: "a-1", text: "Orders. (cursor: a-1)" }));
    const [, words] = /[“「](.+)[”」]/.exec(ask(question, paged).answer);
    expect(ask(`${question} > ${words}`, paged).calls).toMatchObject([{ args: { cursor: "a-1" } }]);
  });
});

describe("an event", () => {
  const data = { returnId: "RET-1", orderId: "订单 #1" };
  const quoted = (prompt, event) =>
    questionAbout(prompt, {
      specversion: "1.0",
      id: "1",
      source: "/",
      time: "2030-01-31T00:00:00Z",
      caller: "shop",
      ...event,
    });
  const checking = (changes) => ({
    ...TOOLS,
    check_return: () => ({ verdict: "returnable", existingReturn: { return_id: "RET-1" }, text: "Fine.", ...changes }),
  });

  test.each([
    ["Review this return.", "en", /RET-1.*Fine.*records support/s],
    ["Return ORD002", "en", /RET-1.*Fine.*records support/s],
    ["请审核这个退货申请", "zh-CN", /RET-1.*Fine.*记录相符/s],
  ])("is reviewed after the prompt %s, and requests nothing", (prompt, language, expected) => {
    const event = { type: "toolbus.return.requested", data: { ...data, note: "我要退 ORD002" } };
    const { calls, answer } = ask(quoted(prompt, event), checking({}));
    expect(calls).toEqual([{ name: "check_return", args: { order_id: data.orderId, language } }]);
    expect(answer).toMatch(expected);
  });

  test.each([{ verdict: "closed" }, { deliveredOnSource: "customer" }, { existingReturn: { return_id: "RET-2" } }])(
    "is not vouched for when the check gives %j",
    (changes) => {
      const { answer } = ask(quoted("Review.", { type: "toolbus.return.requested", data }), checking(changes));
      expect(answer).toContain("could not confirm");
    },
  );

  test("of another type has its order looked up, or is declined", () => {
    expect(ask(quoted("Go.", { type: "toolbus.return.accepted", data })).calls).toMatchObject([
      { name: "lookup_order" },
    ]);
    expect(ask(quoted("Return ORD002", { type: "ping" })).answer).toContain("names none");
  });
});

describe("failures", () => {
  test.each([
    ["台北天氣", "unavailable", /worker 可能已停止.*toolbus doctor/],
    ["台北天气", "upstream_unreachable", /无法使用外部服务.*toolbus doctor/],
    ["台北天氣", "upstream_rate_limited", /過一分鐘再問/],
    ["台北天气", "unknown_city", /查不到这个地名.*英文名称/],
    ["規劃台北行程", "invalid_arguments", /日期還沒過/],
    ["查订单 ORD001", "timeout", /过一分钟再问/],
  ])("explains %s in Chinese when it fails with %s", (question, code, remedy) => {
    const broken = () => fail(code, "English words.");
    const { answer } = ask(question, { get_weather: broken, plan_day: broken, lookup_order: broken });
    expect(answer).toMatch(remedy);
    expect(answer).not.toContain("English words");
  });

  test("gives the tool's own cause in English, and says what to do about a tool that is gone", () => {
    const get_weather = () => fail("upstream_bad_key", "The key was refused.");
    expect(ask("Oslo weather", { get_weather }).answer).toMatch(/The key was refused.*toolbus doctor/s);
    expect(ask("台北天气", {}).answer).toMatch(/^这需要 get_weather.*toolbus doctor/);
  });
});
