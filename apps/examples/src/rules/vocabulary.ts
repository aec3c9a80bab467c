import { MONTH_NAMES } from "./days.ts";

const RAIN = "(?:rain|snow)(?:s|ing|y)?";
const WHO = "(?:can|should|could|do|must|shall)_(?:i|we|you)";
const WHICH = "(?:(?:most_)?recent|past|previous|latest|other|current)";
const DECIDED = "(?:accepted|approved|declined|rejected)";
const UNDO = "(?:退[货掉回]?|取消)";

/**
 * Every word that `rules` knows, by its meaning. Each is a pattern in which `_` stands for a space, and Chinese is
 * written in Simplified. The longest match wins, and of equal ones the first.
 */
export const VOCABULARY = {
  /** Small talk, which changes nothing wherever it stands. */
  polite: `please pls plz kindly thanks?(?:_you)?(?:_(?:so|very)_much|_a_lot)? thx cheers ok(?:ay)? hi(?:_there)? hello
    hey yes yeah great cool perfect awesome (?<!i_)got_it i_see sounds_good good_(?:morning|afternoon|evening|night) so
    (?:good)?bye sorry then also just actually well lol haha ^help$ what_can_you_do(?=[?]*$) who_are_you how_are_you
    see_you(?:_\\w+){0,2}$ (?:thanks|thank_you|bye)_for_(?:that|now|today|(?:the|your)_help) that'?s_(?:great|helpful)
    asap ["'“”「」😀-😊🙂🙏👍] ^(?:nice|good|收到)[.!。]*$ ^亲(?=[,_]) 请 麻烦[你您]?了? [谢感多]谢[你您]? 谢[啦了] 嗨
    [你您]好 哈[喽哈]+ 好[的吧了] ^好(?=[,!。_那]|$) 嗯+ 知道了 明白 了解 太[好棒]了 不错 辛苦了 再见 明天见 不好意思 就
    你是谁 你[能会]做什么 那么? 也 顺便 然后 另外 一下 直接 [了吧啊呀喔哦啦呗]`,

  weather: `(?:wh?eather|wether)(?:_doing)? (?<=is_\\w+_)a_good_day forecasts? temp(?:erature)?s? umbrella
    (?:(?:what_time|when)(?:_is|'s)_)?(?:the_)?sun(?:rise|set) (?:how_many_)?degrees how_(?:hot|cold|warm)
    (?:to|i|we)_wear (?:will_it|(?:if|whether)_it_will|is_it_(?:going_to|gonna))_${RAIN} chance_of_${RAIN}
    (?:(?:i_|we_)?need|bring|take|wear)_an?_(?:jacket|(?:rain)?coat) the_(?:high|low) (?:几点)?日[出落](?:时间)? 天气
    温度 预报 最[高低]气?温度? 几度 多少度 带?雨?伞 穿(?:什么|啥)(?:衣服)? [带穿]外套 会不会下[雨雪] 会下[雨雪]吗
    气温 气象 适合出门 降[雨水][机概]率`,
  /** In a question about sights, these would be conditions on the sights. */
  sky: `${RAIN} sunny cloudy hot cold warm chilly [下有][雨雪] 下不下[雨雪] 下雨不$ 冷不冷 热不热 [冷热] [晴阴]天`,
  sights: `sights? sightseeing attractions? landmarks? highlights must[-_]sees? (?:things?|stuff|good)_to_(?:see|do)
    what_to_(?:see|do|visit) what_${WHO}_(?:see|do|visit|check_out) (?:there|anything|something)_to_(?:see|do) spots
    see_and_do where_(?:to|${WHO})_(?:go|visit) places?(?:_to_(?:go|see|visit))? worth_(?:seeing|visiting|a_visit) ideas
    recommend(?:ations?|ed)? suggest(?:ions?)? (?:famous|known)_for (?<=door_)activities 景[点区] 名胜(?:古迹)? 好玩
    好去处 可以?[玩看逛] [玩看逛做](?:些|点)?(?:什么|啥) 必(?:[去看玩游]|打卡) 怎么玩 值得一?[去看玩逛游] 地方 攻略
    推荐(?:下(?![周个星礼午雨]))? 去哪[里儿]? 哪[里儿]?(?:可以去|好玩|值得去)`,
  plan: `itinerary plan(?!(?:_is)?_to\\b)(?:_(?:me|us|out))? (?:help_(?:me|us)_|to_)plan schedule
    (?:my|our|a|one|1|the)[-_](?:full_)?day day[-_](?:plan|trip|out|tour) how_(?:to|${WHO})_spend
    spend(?=_(?:a|one|my|our|the)_) 行程表? (?:游览|游玩|旅游|(?<=一日游))路线 一天怎么玩 规划 (?:怎么|如何)?安排
    一日游? [玩待]?一天 一[份个](?=.{0,12}(?:行程|一日游))`,
  /** Asks for sights only where nothing else is asked. */
  visit: `visit(?:ing)? explore 旅[游行] 观光 游?玩 逛逛?`,
  indoor: `indoors? (?:if|when)_it(?:_rains|(?:'s|_is)_raining) rainy[-_]day ^it'?s_raining(?=.*_(?:do|see)\\b)
    in_the_rain 室内 (?:如果|要是)下雨(?:的话)? 下雨(?:的话|(?:可以|能)(?=去)) 下?雨天(?![气津])(?:备案)?`,
  outdoor: `outdoors? [户室]外`,
  more: `more others? else 更多 其[他它] 别的 还有(?=[吗呢哪什啥没别其更]) 再(?:来|多?推荐)(?:几个|一?些|一?点)?`,
  count: `top_(?:[1-9]\\d?|three|five|ten)
    (?:[1-9]\\d?|three|five|ten)(?=_(?:best_|top_|\\w+door_)?(?:sight|attr|place|thing))
    (?:\\d\\d?|[一两三四五六七八九十])[个大](?![月人小星礼])`,
  nextDay: `the_(?:next_day|day_after(?:_that)?) 隔天 第二天`,
  /** What a place's name follows. */
  at: `in at around (?:go|going|trip|travel|travell?ing|fly|flying|heading|headed)_to 在 去 到 前往`,
  of: `for of`,
  aboutTravel: `(?<!(?:place|sight|attraction|thing|spot|visit|see|do)s?_)like a(?=_\\d+[-_]day) going_to gonna it'll be
    look(?:ing|s)?(?:_like)? will(?:_be)? should need bring take how(?:'?s|_is|_will) most best top good (?<!in_)nice go
    fun famous popular main major interesting tourist some(?:thing)? anything ones few list see there here local given
    based_on depending_on according_to considering suits? report make create trip planning_to plan_to expected tips i'?m
    (?:in_)?celsius put_together we're i'll we'll (?<=(?:cold|hot|warm|like|weather|raining)_)outside the_city 最 好不好
    第一次(?=[去到来]) 会不会 会 要不要 需不需要 需要 用不用 适合 应该 值得 一些 几个 当地 那[边里儿] 著名 有名 热门 很
    知名 经典 根据 [依按]照? 打算 准备 计划 介绍 出门 出差 比较好? 好 外面 做 排成? 个 制定 设计`,

  order: `(?<!(?:want|like|need)_to_)order(?:_(?:number|no\\.?|id)(?:_is)?)? orders(?=_\\S*\\d) (?<!my_)number purchase
    package parcel shipment (?<=my_)delivery 订单(?:编?号码?)?(?:[是为](?=_?\\w))? 单号 包裹 快递 [这那][笔张]单?
    (?:下的订?|(?<=我的))单(?!号)`,
  /** All of the customer's. */
  orders: `(?:(?:list|see|view)_)?(?:all_(?:of_)?|the_rest_of_)?(?:my_|our_|the_)?(?:${WHICH}_)?(?:orders|purchases)
    (?:(?:see|view)_)?(?:my_)?(?:order|purchase)_(?:history|list) (?:packages|parcels|deliveries|shipments) my_returns
    my_(?:stuff|items) my_(?:last|latest|(?:most_)?recent)_(?:order|purchase)
    (?:things|items|stuff)_i_(?:bought|ordered) what_have_i_(?:bought|ordered|purchased) how_many_orders
    (?:i_)?(?:do(?:n'?t|_not)_(?:know|have|remember)|forgot|lost)_(?:my|the)_(?:order_)?number
    (?:列出|显示)?(?:我的?)?(?:所有|全部|最[近新]|历史|其[他它]|目前|上一[个笔])的?订单 订单(?:列表|记录|历史)
    (?:列出|显示)(?:一下)?(?:我的)?订单 (?:购买|购物)记录 (?:最近|目前)?(?:下过|下了|有)(?:哪些|什么|几[个笔])订?单
    (?:最近|都)?[买订](?:过|了(?=哪些|些)|(?<=最近.)了)些?(?:什么|啥|哪些)(?:东西)?
    (?<!把|${UNDO})我的订单(?=都?在哪|都?有哪些|呢?[?。]*$)
    我(?:[买订]的东西|的东西(?=.{0,4}[到在])|的货) (?:忘记?了?|不记得|不知道)订单编?号码?`,
  olderOrders: `(?:my_|the_)?(?:older|earlier|more)_orders next_page (?:更早|更多)的?订单 下一页`,
  status: `where(?:'?s|_is|_are)? status track look_?up details shipped (?<=did.+)ship processed dispatched refunded
    cancell?ed total (?<!return.*)cost what(?:'s|_is|_was)_in what_did_i_(?:buy|order)(?:_in)?
    (?:updates?|news)_(?:on|about) (?<=any_)(?:updates?|news) (?:happen(?:ed|ing)|going_on)_(?:to|with) on_(?:its|the)_way when_(?:was|did)(?!.*(?:ship|refund|cancel|dispatch))
    (?:has|have|did)(?:n'?t|_not)_(?:arrived?|received?|come|shipped|got(?:ten)?) ${DECIDED} (?<=\\b(?:my|the)_)return
    (?<=^(?:has|was)_my_)refund why(?=_was_.*(?:declined|rejected)) 到账了?(?:没有?)? 状态 明细
    怎么样了 物流 进度 详情 到哪[里儿]?了? 在哪[里儿]? [发出]货(?:了?没有?|了|(?=吗|状态|进度)) 寄出 到了没有?
    到了(?=吗) (?:怎么)?还?没有?(?:收到|到货?|[发出]货) (?<=的)退货(?:申请)? 买了(?:什么|啥)
    (?:审核)?被?(?:通过|同意|拒绝)(?=了?[吗没]) 审核结果 什么时候(?=(?:签收|下单|到|买|送达)的) (?<!把.{0,40}|[想要]|帮我)(?:${UNDO}|退款|申请)了(?!吧)`,
  eta: `when_(?:will|does|is|are)(?!.*(?:return|refund|cancel|money))(?=.*(?:arriv|deliver|ship|com[ei]|here)) eta
    (?<=when.+)(?:be_(?:delivered|shipped)|ship|come|coming|arriving|(?:get|be)_here)
    (?<!退.*)(?:(?:什么|啥)时候|何时|多久|哪天)才?[会能]?(?:[发出]货|送?到货?|送达|收到)(?!的|期)`,
  return: `return cancel send_back send(?=_\\S+_back) ${UNDO}
    (?:request|start|make|file|open|process)_an?_return(?:_(?:for|of|on))? 退货退款 退订(?!单)`,
  returnable: `returnable (?:be_)?returned be_cancell?ed returning cancell?able cancellation eligible eligibility within
    deadline (?:until|by)_when too_late last_day (?:your_)?return_(?:policy|window|period|deadline)
    who_pays_(?:for_)?(?:the_)?return_(?:shipping|postage) (?:when|how_long|how_many_days)_do_i_have
    how_(?:do|can)_i(?=_(?:return|cancel)) (?<=退货的?)运费由?谁(?:出|付|承担) [7七]天无理由 退货(?:期限?|政策) 期限
    截止(?:日期|时间)? 鉴赏期 来得及 [超过]过?了?(?=退货期|期限|鉴赏期) (?:怎么|如何)(?=退|取消|申请)
    (?:最晚|(?<=期限)[是到]?)(?:什么时候|哪天)`,
  refund: `(?:when_will_i_get|how_long_(?:does|will))_(?:a|my|the)_refund(?:_take)? how_much_is_(?:my|the)_return
    return_(?:cost|fee) refund(?:able|_be)? be_refunded money_back get_back 退款(?:多久|什么时候)能?到账 拿回 退[款钱费]
    会?退[还回]?我?多少钱?`,
  amount: `how_much(?:_money)? amount 多少钱 金额`,
  /** Only reasons that are about the whole order: "the mug is broken" may mean that the rest stays. */
  reason: `(?:(?:it_|they_)?(?:is|was|are|arrived|came)_|it'?s_)?(?:broken|damaged|defective|faulty|cracked|leaking)
    (?:(?:it_)?(?:is|was)_|it'?s_)?(?:(?:the_)?wrong_(?:size|colou?r|item)|too_(?:big|small|large|tight)|not_as_described)
    and_get_(?:a_refund|my_money_back) (?:does|did|do)(?:n'?t|_not)_(?:fit|work) (?:is_|it'?s_)?not_working
    it_(?:leaks|broke) (?:i_)?changed_my_mind (?:i_)?(?:do(?:n'?t|_not)|no_longer)_(?:want|need|like)_it(?:_any_?more)?
    (?:i_)?(?:ordered|bought)_(?:it_)?by_mistake (?:尺[寸码]|大小|颜色)?(?:不合[适身]?|不对|不喜欢|太[大小]) 与描述不符
    (?:东西|商品)?(?:坏掉?了|是坏的|破损|损坏|有瑕疵) (?:[质品][量质])?有问题 [质品][量质](?:不好|太差|问题)
    不(?:想要|需要|要)了 [买拍发寄下]错单?了?`,
  arrived: `arrived? (?:was_)?delivered received? came (?<=i_)got signed_for delivery_date_(?:is|was) 到的
    (?:收到货?|签收|到货|送[达到]|收货|拿到)(?:[日时][期间][是为:]?|于)?`,
  bought: `bought purchased ordered placed paid(?:_for)? 买 购买 下单 付款`,
  aboutOrders: `was did has been still yet if(?=_(?:i_)?(?:can|return|cancel)) whether possible(?:_to)? allowed_to with
    able_to will_the(?=_refund) calculate 还 已经 支持 计?算 如果(?=我?(?:现在)?(?:退|取消)) (?<=${UNDO})的话`,

  wish: `(?:(?:i|we)(?:'?d|_would)?_)?(?:want|need|wish|wanna)(?:_to)? (?:i|we)(?:'?d|_would)_like(?:_to)? let'?s
    go_ahead help_me i(?:'ll|_will)(?=_(?:return|cancel)) 想要? 要 [帮替给]我们? 帮忙 [把将] 申请 办理`,
  canYou: `(?:can|could|would|will)_you (?:可以|可不可以|能不能|能否?)帮我`,
  question: `\\? [吗么嘛] 请问 怎么?样 咋样 如何`,
  followUp: `(?:what|how)_about instead (?:switch|change)_to i_meant? same_for [改换][去成到为] 我是说 呢`,
  and: `and & 、 [和跟与及] 以及 还有`,
  pause: `[,.;:!。~()—–-]`,
  /** Points at an order, or joins a reason to a request. */
  it: `it this that my our the an?(?=_[a-z]) on because (?:since|as)(?=_it) for_me (?:the_)?(?:whole|entire)
    (?<=send_\\S+_)back 我们? [你您] 的 它 这个? 那个 因为 所以 整[笔个]`,
  filler: `what(?:'?s)? which is are (?:it|that|there)'?s do does can could would i we me us you to any have about tell
    show give find check know am get will_i let_me_know (?:was_)?wonder(?:ing)? 大概 什么 啥 哪些 有没有 有 是不是 是否?
    能不能 可不可以 可以 能否? 多少 查[询查看下]? 看[看下]? 问 知道 告诉 情况 状况 信息 资讯 都`,
  /** Changes the answer in a way that `rules` cannot follow. Listed so that none is read as part of a name. */
  unsupported: `no not never nothing without except but only or if unless from near under over after before during while
    until between by when why how than really last next ago (?:month|year|hour|day|week)s? spring summer autumn winter
    christmas general detail fahrenheit hourly wind humidity free cheap kids children family food restaurants? hotels?
    museums? parks? temples? shopping (?<=in_)(?:19|20)\\d\\d ${MONTH_NAMES} english chinese flights? traffic transport
    tickets? prices? parking beach(?:es)? nightlife uv where_(?:to|${WHO}) home work (?<=in_)town more_about cancel_that
    (?:the|an?)_(?!ord)[a-z]+\\d\\w* should_(?:i|we)_visit cancel_(?:(?!and)\\S+_){0,3}(?:return|refund) 退货?寄?到哪
    交通 住宿 紫外线 心情 机票 时差 取消[-\\w_我的这个订单]{0,40}退[货款] 退[货款](?:申请)?给?取消 一点 门票 要是 如果
    [查看]下(?:周|星期|礼拜) [不没别只但或从除比哪他她谁] 上个?(?:周|星期) 不[要想用去] 的话 还是 可是 [上下这]个?月
    [明去今]年 附近 免费 便宜 [春夏秋冬][天季] 亲子 小孩 孩子 老人 美食 餐厅 酒店 饭店 博物馆 公园 寺庙 夜市 湿度 空气
    风力 为什么 什么时候 怎么 (?:快递|物流)单?号 (?:什么|啥)(?:快递|物流) (?:paid|cost|total|付款|买)了?_?\\d{1,6}`,
};

/** The Traditional characters of the words above and of dates and times, each followed by its Simplified form. */
export const CHARACTER_PAIRS = `
  貨货 請请 煩烦 謝谢 嘍喽 錯错 見见 誰谁 會会 麼么 順顺 後后 氣气 溫温 預预 報报 幾几 帶带 傘伞 嗎吗 適适 門门 機机
  熱热 陰阴 點点 區区 勝胜 跡迹 蹟迹 處处 遊游 薦荐 兒儿 覽览 線线 規规 劃划 個个 觀观 內内 話话 戶户 別别 還还 沒没
  來来 兩两 禮礼 應应 該该 當当 邊边 經经 據据 準准 備备 計计 紹绍 較较 製制 設设 訂订 單单 編编 號号 碼码 遞递 這这
  筆笔 張张 狀状 態态 樣样 進进 詳详 發发 買买 時时 簽签 達达 間间 鑑鉴 鑒鉴 賞赏 過过 錢钱 費费 額额 顏颜 對对 歡欢
  東东 壞坏 損损 質质 問问 題题 與与 於于 購购 現现 幫帮 給给 們们 辦办 將将 換换 詢询 訴诉 況况 資资 訊讯 從从 週周
  親亲 廳厅 飯饭 館馆 園园 廟庙 溼湿 風风 鐘钟 結结 開开 裡里 裏里 為为 賬账 帳账 無无 運运 擔担 說说 妳你 甚什 歷历 錄录 記记 紀记 顯显 頁页 細细 審审 絕绝`;
