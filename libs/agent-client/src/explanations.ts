export type Language = "en" | "zh-TW" | "zh-CN";

/** What went wrong, then what to do. English is mostly absent, since the server's own sentence says more. */
type Explanation = Omit<Record<Language, string>, "en"> & { en?: string };

const zh = (traditional: string, simplified: string): Explanation => ({ "zh-TW": traditional, "zh-CN": simplified });

const UNKNOWN = zh(
  "發生了未預期的錯誤。請再試一次；若持續發生，請把詳細原因告訴管理者。",
  "发生了意外错误。请重试；如果一直这样，请把详细原因告诉管理员。",
);
const BAD_KEY = zh(
  "沒有提供金鑰，或金鑰已失效。請向管理者取得新的金鑰；在命令列中請設定 TOOLBUS_API_KEY。",
  "没有提供密钥，或密钥已失效。请向管理员获取新的密钥；在命令行中请设置 TOOLBUS_API_KEY。",
);
const KEY_REVOKED = zh(
  "你的金鑰已被撤銷，因此停止處理。請向管理者取得新的金鑰。",
  "你的密钥已被撤销，因此停止处理。请向管理员获取新的密钥。",
);
const OVERLOADED = zh("服務目前太忙。請稍後再試。", "服务当前太忙。请稍后重试。");
const RATE_LIMITED = zh(
  "這把金鑰的請求太頻繁。請等一分鐘再試，或請管理者提高上限。",
  "此密钥的请求太频繁。请等一分钟再试，或请管理员提高上限。",
);
const NO_WORKER = zh(
  "提供這個工具的 worker 沒有在執行，或你無權使用它。請稍後再試，或請管理者啟動該 worker。",
  "提供这个工具的 worker 没有在运行，或你无权使用它。请稍后重试，或请管理员启动该 worker。",
);

/** Failed runs and refused requests. The first three are the clients' own. */
const FAILURES: Record<string, Explanation> = {
  unreachable: {
    en: "The server cannot be reached. Check your connection, and that Toolbus is running.",
    ...zh(
      "無法連線到伺服器。請檢查網路，並確認 Toolbus 正在執行（toolbus up）。",
      "无法连接到服务器。请检查网络，并确认 Toolbus 正在运行（toolbus up）。",
    ),
  },
  connection_lost: zh(
    "與伺服器的連線中斷，沒有收到結果，但處理可能仍在進行。請確認 Toolbus 正在執行，再問一次。",
    "与服务器的连接中断，没有收到结果，但处理可能仍在进行。请确认 Toolbus 正在运行，再问一次。",
  ),
  not_started: zh(
    "Toolbus 無法啟動，問題沒有送出。請依詳細原因檢查 NATS 與各項設定，或執行 toolbus doctor。",
    "Toolbus 无法启动，问题没有发送。请按详细原因检查 NATS 和各项设置，或运行 toolbus doctor。",
  ),

  model_unreachable: zh(
    "無法連線到語言模型。請稍後再問；若持續發生，請管理者檢查模型服務、網路與代理設定。",
    "无法连接到语言模型。请稍后再问；如果一直这样，请管理员检查模型服务、网络和代理设置。",
  ),
  model_unavailable: zh("語言模型暫時無法使用。請稍後再問一次。", "语言模型暂时不可用。请稍后再问一次。"),
  model_interrupted: zh("語言模型的回覆中途斷了。請再問一次。", "语言模型的回复中途断了。请再问一次。"),
  model_timeout: zh(
    "語言模型太久沒有回應。請再問一次；若模型本來就慢，請管理者調高 TOOLBUS_MODEL_SILENCE_SECONDS。",
    "语言模型太久没有响应。请再问一次；如果模型本来就慢，请管理员调高 TOOLBUS_MODEL_SILENCE_SECONDS。",
  ),
  model_no_answer: zh(
    "語言模型沒有給出可用的回答。請再問一次，或一次少問一些；若持續發生，請管理者檢查模型的設定。",
    "语言模型没有给出可用的回答。请再问一次，或一次少问一些；如果一直这样，请管理员检查模型的设置。",
  ),
  model_blocked: zh("語言模型拒絕回答這個問題。請換個說法再問。", "语言模型拒绝回答这个问题。请换个说法再问。"),
  model_bad_key: zh(
    "語言模型的 API 金鑰未設定或無效。請管理者設定有效的金鑰，再問一次。",
    "语言模型的 API 密钥未设置或无效。请管理员设置有效的密钥，再问一次。",
  ),
  model_not_found: zh(
    "找不到設定的語言模型，它可能已經停用。請管理者更新 TOOLBUS_MODEL。",
    "找不到设置的语言模型，它可能已经停用。请管理员更新 TOOLBUS_MODEL。",
  ),
  model_quota: zh(
    "語言模型的用量已達上限。請稍後再問，或請管理者提高額度。",
    "语言模型的用量已达上限。请稍后再问，或请管理员提高额度。",
  ),
  budget_exhausted: zh(
    "這把金鑰今天的模型用量已達上限。請在 UTC 00:00 之後再問，或請管理者提供額度較高的金鑰。",
    "此密钥今天的模型用量已达上限。请在 UTC 00:00 之后再问，或请管理员提供额度更高的密钥。",
  ),
  model_context_exceeded: zh(
    "內容太長，語言模型放不下。請縮短問題，或請管理者加大模型的上下文長度。",
    "内容太长，语言模型放不下。请缩短问题，或请管理员加大模型的上下文长度。",
  ),
  model_too_many_tools: zh(
    "這個助理的工具數量超過語言模型的上限。請改用其他助理，或請管理者減少它的工具。",
    "这个助手的工具数量超过语言模型的上限。请改用其他助手，或请管理员减少它的工具。",
  ),
  model_refused: zh(
    "語言模型的服務拒絕了這個請求。請管理者依詳細原因檢查模型的設定。",
    "语言模型的服务拒绝了这个请求。请管理员按详细原因检查模型的设置。",
  ),

  bridge_unavailable: zh(
    "連不上提供工具的 MCP bridge。請稍後再試；若持續發生，請管理者確認 toolbus bridge 與 NATS 都在執行。",
    "连不上提供工具的 MCP bridge。请稍后重试；如果一直这样，请管理员确认 toolbus bridge 和 NATS 都在运行。",
  ),
  keys_unavailable: zh(
    "訊息服務 NATS 沒有回應，暫時無法處理請求。請稍後再試，或請管理者確認 NATS 正在執行。",
    "消息服务 NATS 没有响应，暂时无法处理请求。请稍后重试，或请管理员确认 NATS 正在运行。",
  ),
  internal: zh(
    "伺服器內部出錯，或連不上訊息服務 NATS。請稍後再試；若持續發生，請管理者查看 orchestrator 的日誌。",
    "服务器内部出错，或连不上消息服务 NATS。请稍后重试；如果一直这样，请管理员查看 orchestrator 的日志。",
  ),
  crashed: zh(
    "伺服器在處理這個問題時一再中斷，只好放棄。請再問一次；若持續發生，請管理者查看 orchestrator 的日誌。",
    "服务器在处理这个问题时一再中断，只好放弃。请再问一次；如果一直这样，请管理员查看 orchestrator 的日志。",
  ),
  abandoned: zh("處理這個問題的指令已經結束。請再問一次。", "处理这个问题的命令已经结束。请再问一次。"),
  run_timeout: zh(
    "處理時間太長，已經停止。請把問題的範圍縮小再問。",
    "处理时间太长，已经停止。请把问题的范围缩小再问。",
  ),
  cancelled: zh("已經取消。需要的話，請再問一次。", "已经取消。需要的话，请再问一次。"),
  overloaded: OVERLOADED,
  storage_full: zh(
    "伺服器的儲存空間已滿。請刪除不需要的對話後再試，或請管理者增加 NATS 的空間。",
    "服务器的存储空间已满。请删除不需要的对话后重试，或请管理员增加 NATS 的空间。",
  ),

  missing_key: BAD_KEY,
  invalid_key: BAD_KEY,
  invalid_token: zh(
    "登入已過期或無效。請重新登入；在命令列中請把新的權杖設為 TOOLBUS_API_KEY。",
    "登录已过期或无效。请重新登录；在命令行中请把新的令牌设为 TOOLBUS_API_KEY。",
  ),
  issuer_unavailable: zh(
    "目前連不上登入服務，無法確認你的身分。請稍後再試。",
    "当前连不上登录服务，无法确认你的身份。请稍后重试。",
  ),
  invalid_user: zh(
    "伺服器無法辨識你的使用者名稱。請管理者檢查後端送出的 Toolbus-User 標頭。",
    "服务器无法识别你的用户名。请管理员检查后端发送的 Toolbus-User 请求头。",
  ),
  key_revoked: KEY_REVOKED,
  forbidden: zh("你沒有這項操作的權限。請向管理者申請。", "你没有这项操作的权限。请向管理员申请。"),
  rate_limited: RATE_LIMITED,
  invalid_request: zh(
    "伺服器不接受這個請求，例如問題太長。請依詳細原因修改後再試。",
    "服务器不接受这个请求，例如问题太长。请按详细原因修改后重试。",
  ),
  too_large: zh("送出的內容太大。請縮短後再試。", "发送的内容太大。请缩短后重试。"),
  unknown_assistant: zh("沒有這個助理。請改選其他助理。", "没有这个助手。请改选其他助手。"),
  unknown_tool: NO_WORKER,
  unknown_run: zh(
    "找不到這次提問，它可能已過期或被刪除。請再問一次。",
    "找不到这次提问，它可能已过期或被删除。请再问一次。",
  ),
  unknown_thread: {
    en: "It may have expired or been deleted. Start a new chat.",
    ...zh("這段對話可能已過期或被刪除。請開始新的對話。", "这段对话可能已过期或被删除。请开始新的对话。"),
  },
  thread_busy: {
    en: "This chat is still answering in another window. Wait for it, or start a new chat.",
    ...zh(
      "這段對話還在別處回答上一個問題。請等它結束，或開始新的對話。",
      "这段对话还在别处回答上一个问题。请等它结束，或开始新的对话。",
    ),
  },
  thread_full: zh("這段對話的問題數已達上限。請開始新的對話。", "这段对话的问题数已达上限。请开始新的对话。"),
  not_awaiting_approval: zh(
    "這項操作已在別處決定或取消。請查看對話的最新內容。",
    "这项操作已在别处决定或取消。请查看对话的最新内容。",
  ),
  awaiting_staff: {
    en: "This chat waits for staff to decide. Start a new chat, or withdraw the request.",
    ...zh(
      "這段對話正在等待工作人員核准。請開始新的對話，或先撤回申請。",
      "这段对话正在等待工作人员审批。请开始新的对话，或先撤回申请。",
    ),
  },
  staff_only: zh(
    "這項操作必須由工作人員核准。請透過助理提出，並等候他們決定。",
    "这项操作必须由工作人员审批。请通过助手提出，并等待他们决定。",
  ),
  run_not_ended: zh(
    "這次提問還沒結束。請先處理等待中的操作，或等它結束後再試。",
    "这次提问还没结束。请先处理等待中的操作，或等它结束后再试。",
  ),
  wrong_stack: zh(
    "範例資料與正式資料不能混用。請回到原本提問的 Toolbus 上決定，或再問一次。",
    "示例数据与正式数据不能混用。请回到原来提问的 Toolbus 上决定，或再问一次。",
  ),
};

const MAY_HAVE_RUN = zh(
  "呼叫途中連線中斷，不確定工具是否已經執行。若它會變更資料，請先確認結果再重試。",
  "调用途中连接中断，不确定工具是否已经运行。如果它会修改数据，请先确认结果再重试。",
);
const OUTSIDE_DOWN = zh(
  "這個工具需要的外部服務沒有正常回應。請稍後再試；若持續發生，請管理者檢查網路與代理設定。",
  "这个工具需要的外部服务没有正常响应。请稍后重试；如果一直这样，请管理员检查网络和代理设置。",
);
const BROKEN_TOOL = zh(
  "工具執行時出錯。請再試一次；若持續發生，請管理者查看該 worker 的日誌。",
  "工具运行时出错。请重试；如果一直这样，请管理员查看该 worker 的日志。",
);
const OUTSIDE_REFUSES = zh(
  "外部服務拒絕了請求。請管理者檢查該服務的金鑰與額度。",
  "外部服务拒绝了请求。请管理员检查该服务的密钥和额度。",
);

/** Calls that failed because something was down or busy, so that the same one may work later. */
const OUTAGES: Record<string, Explanation> = {
  unavailable: zh(
    "提供這個工具的 worker 沒有回應。請稍後再試，或請管理者確認該 worker 與 NATS 都在執行。",
    "提供这个工具的 worker 没有响应。请稍后重试，或请管理员确认该 worker 和 NATS 都在运行。",
  ),
  unknown_tool: NO_WORKER,
  timeout: zh(
    "工具沒有在時限內完成。請稍後再試；若它會變更資料，請先確認結果。",
    "工具没有在时限内完成。请稍后重试；如果它会修改数据，请先确认结果。",
  ),
  overloaded: OVERLOADED,
  rate_limited: RATE_LIMITED,
  bridge_unavailable: MAY_HAVE_RUN,
  outcome_unknown: MAY_HAVE_RUN,
  tool_failed: BROKEN_TOOL,
  upstream_unreachable: OUTSIDE_DOWN,
  upstream_timeout: OUTSIDE_DOWN,
  upstream_unavailable: OUTSIDE_DOWN,
  upstream_bad_reply: OUTSIDE_DOWN,
  upstream_rate_limited: zh("對外部服務的請求已達頻率上限。請稍後再試。", "对外部服务的请求已达频率上限。请稍后重试。"),
};

/** Failed calls. A code means less here than for a run, which may go on without the call. */
const CALL_FAILURES: Record<string, Explanation> = {
  ...OUTAGES,
  key_revoked: KEY_REVOKED,
  forbidden: zh("你的金鑰無權使用這個工具。請向管理者申請。", "你的密钥无权使用这个工具。请向管理员申请。"),
  conflict: zh(
    "有兩個不同的 worker 使用這個工具名稱。請管理者停用或改名其中一個。",
    "有两个不同的 worker 使用这个工具名称。请管理员停用或改名其中一个。",
  ),
  invalid_arguments: zh("參數不符合工具的要求。請修改後再試。", "参数不符合工具的要求。请修改后重试。"),
  too_large: zh("參數或結果太大。請縮小範圍再試。", "参数或结果太大。请缩小范围再试。"),
  input_required: zh(
    "這個工具會向使用者提問，直接呼叫時無法回答。請改由助理呼叫它。",
    "这个工具会向用户提问，直接调用时无法回答。请改由助手调用它。",
  ),
  question_expired: zh("工具已不再等待這個回答。請再問一次。", "工具已不再等待这个回答。请再问一次。"),
  too_many_questions: zh(
    "工具提問的次數太多，呼叫沒有完成。請告訴管理者。",
    "工具提问的次数太多，调用没有完成。请告诉管理员。",
  ),
  unsupported_request: zh(
    "這個工具需要 Toolbus 的助理沒有的功能。請改用其他 MCP 用戶端呼叫它。",
    "这个工具需要 Toolbus 的助手没有的功能。请改用其他 MCP 客户端调用它。",
  ),
  too_deep: BROKEN_TOOL,
  invalid_request: BROKEN_TOOL,
  invalid_result: BROKEN_TOOL,
  protocol_error: BROKEN_TOOL,
  upstream_refused: OUTSIDE_REFUSES,
  upstream_bad_key: OUTSIDE_REFUSES,
  upstream_quota: OUTSIDE_REFUSES,
};

const lookUp = (table: Record<string, Explanation>, code: string): Explanation | undefined =>
  Object.hasOwn(table, code) ? table[code] : undefined;

/** Why a run failed or a request was refused, and what to do next. Nothing where the server's sentence serves. */
export function explainFailure(code: string, language: Language): string | undefined {
  return (lookUp(FAILURES, code) ?? UNKNOWN)[language];
}

/** The same for a failed call. A tool words the failures that have codes of its own. */
export function explainCall(code: string | undefined, language: Language): string | undefined {
  return lookUp(CALL_FAILURES, code ?? "")?.[language];
}

/** Whether a call that failed with this code may work later, as it is. */
export function isOutage(code: string | undefined): boolean {
  return Object.hasOwn(OUTAGES, code ?? "");
}

/** Goes before the server's own sentence, which is for the operator. */
export const DETAIL_LABEL: Record<Language, string> = { en: "Details: ", "zh-TW": "詳細原因：", "zh-CN": "详细原因：" };
