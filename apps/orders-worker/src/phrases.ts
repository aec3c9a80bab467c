import type { Day } from "@toolbus/runtime";
import type { Order } from "./order.ts";
import type { Policy } from "./policy.ts";
import type { ReturnRecord, StaffDecision } from "./return-record.ts";
import type { Decision } from "./returns.ts";
import type { Standing } from "./standing.ts";

export const LANGUAGES = ["en", "zh-TW", "zh-CN"] as const;

/** Written amounts. The last two are absent when nothing is deducted. */
interface Sum {
  refund: string;
  paid: string;
  refunded: string;
  postage?: string;
  fee?: string;
}

export interface Phrases {
  /** What stands between two sentences. */
  gap: string;
  example: string;
  examples: string;
  status: Record<Order["status"], string>;
  verdict: Record<Decision["verdict"], string>;
  returnPostage: Record<Policy["returnPostage"], string>;
  skipped: Record<Decision["skipped"][number], string>;
  extended: string;
  claimed: string;
  outstanding(amount: string): string;
  noRefund: string;
  kind: Record<ReturnRecord["kind"], string>;
  notRecorded: string;
  noMoneyMoved: string;
  recorded(kind: string, id: string, day: Day): string;
  alreadyRequested(kind: string, id: string, day: Day): string;
  wasRequested(kind: string, id: string, day: Day): string;
  ended: Record<Exclude<Standing["state"], "open">, string>;
  decided: Record<StaffDecision["status"], (day: Day) => string>;
  shopSays(reason: string): string;
  /** Why the verdict is `closed` for an order whose request staff have declined. */
  declined: string;
  noOrders: string;
  noMoreOrders: string;
  olderOrders: string;
  notACustomer: string;
  whichCustomer: string;
  ownOrdersOnly: string;
  partlyRefunded: string;
  wholeOrder: string;
  wholeOrdersOnly(field: string): string;
  refundDue(refund: string, withinDays: number): string;
  heading(id: string, text: string): string;
  items(items: string[]): string;
  total(total: string): string;
  ordered(day: Day): string;
  delivered(day: Day): string;
  rule(days: number): string;
  deadline(day: Day): string;
  noCalendar(year: number): string;
  refund(sum: Sum, withinDays: number): string;
  notFound(id: string): string;
  ambiguous(ids: string[]): string;
  impossibleDelivery(day: Day, today: Day): string;
}

export const PHRASES: Record<(typeof LANGUAGES)[number], Phrases> = {
  en: {
    gap: " ",
    example: "This is an example order, not a real one.",
    examples: "These are example orders, not real ones.",
    status: {
      unpaid: "Awaiting payment.",
      paid: "Paid, and not shipped yet.",
      shipped: "Shipped, and in transit.",
      delivered: "Delivered.",
      cancelled: "Cancelled.",
      refunded: "Refunded.",
    },
    verdict: {
      returnable: "It can be returned.",
      expired: "The return period is over.",
      not_delivered: "It is still in transit, and can be returned once it has been delivered.",
      cancellable: "It has not shipped, so it can be cancelled.",
      unknown: "The delivery date is not on record. On which day did it arrive?",
      closed: "It has already been cancelled or refunded.",
    },
    returnPostage: { buyer: "The buyer pays the return postage.", shop: "The shop pays the return postage." },
    skipped: {
      postage: "The shop keeps the original postage, but its amount is not on record and has not been deducted.",
      fee: "The shop's return fee is in another currency and has not been deducted.",
    },
    extended: "The last day was a rest day, so it moved to the next working day.",
    claimed: "The delivery date is the customer's word, not the shop's record.",
    outstanding: (amount) => `The shop's records show ${amount} as not yet paid, which no refund includes.`,
    noRefund: "No refund is due now.",
    kind: { return: "return", cancellation: "cancellation" },
    notRecorded: "No request was recorded.",
    noMoneyMoved: "This only records the request for the shop: it moves no money.",
    recorded: (kind, id, day) => `Your ${kind} request was recorded on ${day} as ${id}.`,
    alreadyRequested: (kind, id, day) => `A ${kind} was already requested on ${day} as ${id}, and that request stands.`,
    wasRequested: (kind, id, day) => `A ${kind} was requested on ${day} as ${id}.`,
    ended: {
      refunded: "The shop has since refunded it, so nothing more is due.",
      cancelled: "The shop has since cancelled the order. If money that was paid has not come back, ask the shop.",
      lapsed: "The order was shipped all the same, so that request has lapsed.",
      declined: "No refund is due under it. If you disagree, contact the shop.",
    },
    decided: {
      accepted: (day) => `The shop accepted it on ${day}.`,
      declined: (day) => `The shop declined it on ${day}.`,
      refunded: (day) => `The shop refunded it on ${day}, so nothing more is due.`,
    },
    shopSays: (reason) => `The shop says: "${reason}"`,
    declined: "Its request was declined, and no other can be made.",
    noOrders: "No orders were found. An order that was placed as a guest is not listed, so ask the shop about it.",
    noMoreOrders: "There are no older orders.",
    olderOrders: "There are older orders too.",
    notACustomer: "Orders are listed only for a customer who is signed in, and this caller is not one.",
    whichCustomer: "No customer is signed in. Give an order number, or name the customer in `customer`.",
    ownOrdersOnly: "A customer can list only their own orders.",
    partlyRefunded: "The shop has since paid back a part, which is deducted here.",
    wholeOrder: "It covers every item of the order.",
    wholeOrdersOnly: (field) =>
      `Only a whole order can be returned or cancelled here, and "${field}" may ask for a part. Nothing was recorded. For a part, contact the shop. For the whole order, ask again without "${field}".`,
    refundDue: (refund, days) =>
      `Its refund is ${refund}, due within ${days} days of the shop getting the goods or the cancellation.`,
    heading: (id, text) => `Order ${id}: ${text}`,
    items: (items) => `Items: ${items.join(", ")}.`,
    total: (total) => `Total: ${total}.`,
    ordered: (day) => `Ordered on ${day}.`,
    delivered: (day) => `Received on ${day}.`,
    rule: (days) => `Returns run for ${days} days from the day after delivery.`,
    deadline: (day) => `The deadline is the end of ${day}.`,
    noCalendar: (year) =>
      `There is no holiday calendar for ${year}, so a holiday could move this deadline. Confirm it with the shop.`,
    refund: ({ refund, paid, refunded, postage, fee }, days) =>
      `The refund is ${refund} (${paid} paid, less ${refunded} already refunded${postage ? `, less ${postage} postage` : ""}${fee ? `, less a ${fee} return fee` : ""}), due within ${days} days of the shop getting the goods or the cancellation.`,
    notFound: (id) => `There is no order "${id}". Check the number on the order confirmation.`,
    ambiguous: (ids) => `Several orders fit: ${ids.join(", ")}. Give the number exactly as one of these.`,
    impossibleDelivery: (day, today) =>
      `It cannot have arrived on ${day}. Give a day between the order date and today, ${today}.`,
  },
  "zh-TW": {
    gap: "",
    example: "這是範例訂單，並非真實訂單。",
    examples: "以上是範例訂單，並非真實訂單。",
    status: {
      unpaid: "尚未付款。",
      paid: "已付款，尚未出貨。",
      shipped: "已出貨，運送中。",
      delivered: "已送達。",
      cancelled: "已取消。",
      refunded: "已退款。",
    },
    verdict: {
      returnable: "可以退貨。",
      expired: "已超過退貨期限。",
      not_delivered: "商品仍在運送中，簽收後即可申請退貨。",
      cancellable: "尚未出貨，可以直接取消。",
      unknown: "沒有簽收日期的紀錄，請問是哪一天收到的？",
      closed: "這筆訂單已取消或已退款。",
    },
    returnPostage: { buyer: "退貨運費由買家負擔。", shop: "退貨運費由商店負擔。" },
    skipped: {
      postage: "原運費不予退還，但沒有運費金額的紀錄，因此尚未扣除。",
      fee: "退貨手續費的幣別與訂單不同，因此尚未扣除。",
    },
    extended: "最後一天適逢休息日，已順延至下一個工作日。",
    claimed: "簽收日期由顧客提供，並非商店的紀錄。",
    outstanding: (amount) => `商店紀錄顯示尚有 ${amount} 未付款，這部分不列入退款。`,
    noRefund: "目前沒有應退款項。",
    kind: { return: "退貨", cancellation: "取消" },
    notRecorded: "未登記任何申請。",
    noMoneyMoved: "這只是為商店登記申請，不會轉移任何款項。",
    recorded: (kind, id, day) => `已於 ${day} 登記${kind}申請，編號 ${id}。`,
    alreadyRequested: (kind, id, day) => `先前已於 ${day} 申請${kind}，編號 ${id}，以該次申請為準。`,
    wasRequested: (kind, id, day) => `曾於 ${day} 申請${kind}，編號 ${id}。`,
    ended: {
      refunded: "商店之後已完成退款，沒有其他應退款項。",
      cancelled: "商店之後已取消這筆訂單；若已付的款項尚未退回，請洽商店。",
      lapsed: "但訂單仍已出貨，該申請已失效。",
      declined: "該申請沒有應退款項，如有異議請洽商店。",
    },
    decided: {
      accepted: (day) => `商店已於 ${day} 同意該申請。`,
      declined: (day) => `商店已於 ${day} 拒絕該申請。`,
      refunded: (day) => `商店已於 ${day} 完成退款，沒有其他應退款項。`,
    },
    shopSays: (reason) => `商店說明：「${reason}」`,
    declined: "這筆訂單的申請已被拒絕，無法再次申請。",
    noOrders: "查無訂單。以訪客身分下的訂單不會列出，請洽商店。",
    noMoreOrders: "沒有更早的訂單了。",
    olderOrders: "另外還有更早的訂單。",
    notACustomer: "只有已登入的顧客才能列出訂單，目前的身分不是顧客。",
    whichCustomer: "目前沒有顧客登入。請提供訂單編號，或以 `customer` 指定顧客。",
    ownOrdersOnly: "顧客只能列出自己的訂單。",
    partlyRefunded: "商店之後已退還部分款項，以下金額已扣除。",
    wholeOrder: "此申請涵蓋訂單內的全部商品。",
    wholeOrdersOnly: (field) =>
      `這裡只能整筆退貨或取消，而「${field}」可能是指其中一部分，因此未登記任何申請。只退一部分請洽商店；要退整筆訂單，請去掉「${field}」再試一次。`,
    refundDue: (refund, days) => `該申請應退 ${refund}，於商店收到退貨或取消訂單後 ${days} 天內退還。`,
    heading: (id, text) => `訂單 ${id}：${text}`,
    items: (items) => `商品：${items.join("、")}。`,
    total: (total) => `總額：${total}。`,
    ordered: (day) => `下單日期：${day}。`,
    delivered: (day) => `簽收日期：${day}。`,
    rule: (days) => `退貨期自簽收次日起算 ${days} 天。`,
    deadline: (day) => `期限至 ${day} 當天結束。`,
    noCalendar: (year) => `目前沒有 ${year} 年的假日行事曆，期限可能因假日而變動，請向商店確認。`,
    refund: ({ refund, paid, refunded, postage, fee }, days) =>
      `可退 ${refund}（已付 ${paid}，扣除已退 ${refunded}${postage ? `、原運費 ${postage}` : ""}${fee ? `、退貨手續費 ${fee}` : ""}），於商店收到退貨或取消訂單後 ${days} 天內退還。`,
    notFound: (id) => `找不到訂單「${id}」，請核對訂單確認通知上的編號。`,
    ambiguous: (ids) => `有多筆訂單符合：${ids.join("、")}。請提供其中一個完整編號。`,
    impossibleDelivery: (day, today) => `簽收日期不可能是 ${day}，請提供下單日到今天（${today}）之間的日期。`,
  },
  "zh-CN": {
    gap: "",
    example: "这是示例订单，并非真实订单。",
    examples: "以上是示例订单，并非真实订单。",
    status: {
      unpaid: "尚未付款。",
      paid: "已付款，尚未发货。",
      shipped: "已发货，运输中。",
      delivered: "已签收。",
      cancelled: "已取消。",
      refunded: "已退款。",
    },
    verdict: {
      returnable: "可以退货。",
      expired: "已超过退货期限。",
      not_delivered: "商品仍在运输中，签收后即可申请退货。",
      cancellable: "尚未发货，可以直接取消。",
      unknown: "没有签收日期的记录，请问是哪一天收到的？",
      closed: "这笔订单已取消或已退款。",
    },
    returnPostage: { buyer: "退货运费由买家承担。", shop: "退货运费由商家承担。" },
    skipped: {
      postage: "原运费不予退还，但没有运费金额的记录，因此尚未扣除。",
      fee: "退货手续费的币种与订单不同，因此尚未扣除。",
    },
    extended: "最后一天是休息日，已顺延至下一个工作日。",
    claimed: "签收日期由顾客提供，并非商家的记录。",
    outstanding: (amount) => `商店记录显示尚有 ${amount} 未付款，这部分不计入退款。`,
    noRefund: "目前没有应退款项。",
    kind: { return: "退货", cancellation: "取消" },
    notRecorded: "未登记任何申请。",
    noMoneyMoved: "这只是为商家登记申请，不会转移任何款项。",
    recorded: (kind, id, day) => `已于 ${day} 登记${kind}申请，编号 ${id}。`,
    alreadyRequested: (kind, id, day) => `此前已于 ${day} 申请${kind}，编号 ${id}，以该次申请为准。`,
    wasRequested: (kind, id, day) => `曾于 ${day} 申请${kind}，编号 ${id}。`,
    ended: {
      refunded: "商家此后已完成退款，没有其他应退款项。",
      cancelled: "商家此后已取消这笔订单；如已付的款项尚未退回，请联系商家。",
      lapsed: "但订单仍已发货，该申请已失效。",
      declined: "该申请没有应退款项，如有异议请联系商家。",
    },
    decided: {
      accepted: (day) => `商家已于 ${day} 同意该申请。`,
      declined: (day) => `商家已于 ${day} 拒绝该申请。`,
      refunded: (day) => `商家已于 ${day} 完成退款，没有其他应退款项。`,
    },
    shopSays: (reason) => `商家说明：“${reason}”`,
    declined: "这笔订单的申请已被拒绝，无法再次申请。",
    noOrders: "没有找到订单。以游客身份下的订单不会列出，请联系商家。",
    noMoreOrders: "没有更早的订单了。",
    olderOrders: "另外还有更早的订单。",
    notACustomer: "只有已登录的顾客才能列出订单，当前的身份不是顾客。",
    whichCustomer: "当前没有顾客登录。请提供订单号，或用 `customer` 指定顾客。",
    ownOrdersOnly: "顾客只能列出自己的订单。",
    partlyRefunded: "商家此后已退还部分款项，以下金额已扣除。",
    wholeOrder: "此申请包含订单内的全部商品。",
    wholeOrdersOnly: (field) =>
      `这里只能整单退货或取消，而“${field}”可能是指其中一部分，因此未登记任何申请。只退一部分请联系商家；要退整单，请去掉“${field}”再试一次。`,
    refundDue: (refund, days) => `该申请应退 ${refund}，在商家收到退货或取消订单后 ${days} 天内退还。`,
    heading: (id, text) => `订单 ${id}：${text}`,
    items: (items) => `商品：${items.join("、")}。`,
    total: (total) => `总额：${total}。`,
    ordered: (day) => `下单日期：${day}。`,
    delivered: (day) => `签收日期：${day}。`,
    rule: (days) => `退货期自签收次日起算 ${days} 天。`,
    deadline: (day) => `期限至 ${day} 当天结束。`,
    noCalendar: (year) => `目前没有 ${year} 年的节假日安排，期限可能因节假日而变动，请向商家确认。`,
    refund: ({ refund, paid, refunded, postage, fee }, days) =>
      `可退 ${refund}（已付 ${paid}，扣除已退 ${refunded}${postage ? `、原运费 ${postage}` : ""}${fee ? `、退货手续费 ${fee}` : ""}），在商家收到退货或取消订单后 ${days} 天内退还。`,
    notFound: (id) => `找不到订单“${id}”，请核对订单确认通知上的订单号。`,
    ambiguous: (ids) => `有多笔订单符合：${ids.join("、")}。请提供其中一个完整的订单号。`,
    impossibleDelivery: (day, today) => `签收日期不可能是 ${day}，请提供下单日到今天（${today}）之间的日期。`,
  },
};
