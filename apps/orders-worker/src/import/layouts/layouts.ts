import type { Order } from "../../order.ts";

/**
 * Toolbus's own layout: each field, and the other names it goes by, most trusted first. Headers match in any case,
 * width, separator style or Chinese script, and other columns are never stored. Give each item a row with the order's
 * id; the order's fields may be repeated or stand on one row.
 */
const OWN_NAMES = {
  /**
   * Required, and kept as text. An id that a spreadsheet damaged, such as `3.81E+18`, is refused: export again, and
   * import the file unopened.
   */
  order_id: "order number|order no|order num|order #|order ref|order reference|订单编号|订单号|订单号码|订单ID|id",
  /** Marks rows that each have their own amounts, which are summed. */
  sub_order_id: "sub order number",
  /**
   * Required, unless there is `payment` or `fulfillment`. The order gets the furthest of unpaid, paid, shipped,
   * delivered, cancelled and refunded that these, its dates or a full refund show. Words that shops use differently,
   * such as `pending` or `returned`, need `--status`.
   */
  status: "order status|订单状态|状态",
  /** The payment's state, where it has its own column. */
  payment: "financial status|payment status|付款状态|支付状态",
  /** The shipment's state, likewise. */
  fulfillment: "fulfillment status|fulfilment status|shipping status|delivery status|发货状态|出货状态|送货状态",
  /** A refund's state, likewise. A partial refund needs its amount. */
  after_sales: "refund status|售后状态|退款状态",
  /** The item's name. A row with nothing else belongs to the order above it. */
  item: "item name|item title|product name|product title|product|items|商品名称|商品标题|商品|品名|品项",
  /** How many titles are joined in `item`. */
  item_kinds: "宝贝种类",
  /** 1 if empty. 0 drops the item. */
  quantity: "item quantity|qty|item qty|商品数量|购买数量|数量",
  /**
   * One unit's price. Without `total`, this or `line_total` is required, and the total is the items, shipping,
   * surcharges and tax, less discounts.
   */
  price: "unit price|item price|item unit price|商品单价|单价",
  /** One row's amount. */
  line_total: "item total|商品小计",
  /**
   * What the customer paid for the whole order, shipping included. It is refused if the other columns contradict it. A
   * mistake passes, with a note, where a missing column could explain it: likely postage, tax up to 30%, or a discount
   * up to 80%. On Chinese and Taiwanese marketplaces any lower total passes.
   */
  total:
    "order total|grand total|total paid|amount paid|total amount|total price|order amount|order total amount|实付金额|实付款|订单总金额|订单总额|订单金额|总金额|总计|合计|amount|金额",
  /** The postage within the total. */
  shipping:
    "shipping fee|shipping total|shipping cost|postage|邮费|运费|shipping amount|shipping charge|shipping price|delivery fee|delivery charge|order shipping amount|运费金额",
  /** What was already paid back. */
  refunded:
    "refunded amount|refund amount|amount refunded|total refunded|refunds|退款金额|已退款金额|refund total|total refund|order refund amount|已退金额",
  /** What is still owed. A partly paid order needs it. */
  outstanding: "outstanding balance|total outstanding|balance due|未付金额",
  /**
   * Otherwise the amount's sign or the header's suffix, as in `Total (EUR)`; then `--currency`, the platform's and the
   * policy's.
   */
  currency: "currency code|order currency|币种|币别|货币",
  /**
   * When it was ordered. Every time becomes a day in the shop's time zone, which a time without an offset is taken to
   * be in.
   */
  ordered_at:
    "ordered on|order date|date ordered|ordered|created at|date created|order time|purchase date|sale date|下单时间|下单日期|订单日期|订购日期|订单创建时间|date",
  /** When it was shipped. */
  shipped_at: "shipped on|shipped date|ship date|date shipped|发货时间|发货日期|出货时间|出货日期",
  /** When it arrived. Without it, the customer is asked. */
  delivered_at:
    "delivered on|delivery date|delivered date|date delivered|delivered|received at|received on|签收时间|签收日期|确认收货时间|收货时间|收货日期|送达时间|送达日期|到货日期|取货日期",
  /** When it was cancelled. */
  cancelled_at: "canceled at|cancelled on|取消时间",
  /**
   * An id, member name or e-mail address. A guest's `0` or a masked name is nobody. Left empty, the same sale keeps its
   * owner. Another id makes it another sale, so changing from member ids to addresses parts orders from their requests.
   */
  customer:
    "customer id|member id|buyer id|会员编号|会员账号|买家会员名|客户编号|customer email|email|billing email|电子邮件|邮箱|buyer user id|buyer username",
  /** With `--map status=`, or in a platform's export that has no status, an order is paid only if it has this date. */
  paid_at:
    "paid on|paid date|date paid|paid on date|payment date|payments date|订单付款时间|付款时间|支付时间|付款日期",
  /** The goods' cost, to check the total. */
  subtotal:
    "order subtotal|order subtotal amount|subtotal price|items total|商品总价|商品总额|商品总金额|商品合计|小计",
  /** The amount before refunds, to check the total. */
  gross_total: "order total|grand total|order amount|总金额|订单总金额|订单总额|订单金额|应付金额",
  /** The total after refunds, which gives the refund where no column does. */
  net_total: "total after refunds",
  /** What was received, to check the total. */
  amount_paid:
    "total paid|paid amount|实付金额|实付款|已付金额|实际支付金额|实际付款金额|支付金额|付款金额|payment amount",
  /** Part of the total, with a minus sign or without. */
  discount: "discount amount|discounts|discount total|total discount|total discounts|优惠金额|优惠总金额|折扣金额",
  /** Part of the total. */
  tax: "taxes|tax amount|tax total|total tax|sales tax|vat|vat amount|税额|税费|税金",
  /** Any other charge within the total. */
  surcharge: "fee total|handling fee|gift wrap|tip|包装费",
};

export type Field = keyof typeof OWN_NAMES;

export function isField(name: string): name is Field {
  return Object.hasOwn(OWN_NAMES, name);
}

export const FIELDS: Field[] = Object.keys(OWN_NAMES).filter(isField);

/** Fields that only serve to check or work out the total. A cell of theirs that is no amount spoils nothing. */
export const CHECK_FIELDS = ["subtotal", "gross_total", "net_total", "amount_paid"] as const;

export const PER_FIELDS = ["shipping", "refunded", "discount", "tax", "surcharge"] as const;

export interface Layout {
  name: string;
  /** A file has this layout when its header has a name from each list. */
  marks: string[][];
  /** Tried before our own names, so that a column which a shop adds to an export is read too. */
  names: Partial<Record<Field, string[]>>;
  currency?: string;
  /** Words that have a fixed meaning only on this platform. */
  statuses?: Record<string, Order["status"]>;
  /** The platform records dispatch and nothing later, so a dispatched order may well have arrived. */
  endsAtDispatch?: boolean;
  /** Shipping is given before discounts, so it may be more than the total. */
  discountsShipping?: boolean;
  /** Columns that add up to one part of the total. A `credit` was paid in another way, and the total may lack it. */
  parts?: Partial<Record<"discount" | "tax" | "surcharge" | "credit", string[]>>;
  /** Whose amount a column holds, in an order of several rows. */
  per?: Partial<Record<(typeof PER_FIELDS)[number], "row" | "order">>;
  /** Whether the total is before refunds, or is so in some exports and not in others. */
  refunds?: "separate" | "either";
  /** Prices include tax, and coupons or points that no column lists may bring a total down to nothing. */
  isMarketplace?: boolean;
  /** The platform collects taxes, duties or tips that are in the total but in no column. */
  hidesTax?: boolean;
  /** The currencies whose prices include tax. */
  taxIncludedIn?: string[];
  /** The total after refunds is zero until there is a refund. */
  zeroNetIsUnset?: boolean;
  /** The status is left empty until something happens to a paid order. */
  listsOnlyPaid?: boolean;
}

/** Words whose meaning is fixed when they are said of the payment. */
export const PAYMENT_WORDS: Record<string, Order["status"]> = {
  pending: "unpaid",
  due: "unpaid",
  overdue: "unpaid",
  expired: "unpaid",
  failed: "unpaid",
  authorized: "paid",
  captured: "paid",
  partiallypaid: "paid",
  partiallyrefunded: "paid",
};

export const OWN_LAYOUT: Layout = { name: "own", marks: [], names: {} };

/** How many of a field's other names outrank its own. A bare "total" may be a row's, and "customer" a person's name. */
const BEFORE_FIELD_NAME: Partial<Record<Field, number>> = { total: 2, customer: Infinity };

/** The column names that give `field` in `layout`, most trusted first. A layout's empty list reads none. */
export function namesOf(field: Field, layout: Layout): string[] {
  const platform = layout.names[field];
  if (platform?.length === 0) return [];
  return [...(platform ?? []), ...OWN_NAMES[field].split("|").toSpliced(BEFORE_FIELD_NAME[field] ?? 0, 0, field)];
}
