import { type Layout, PAYMENT_WORDS } from "./layouts.ts";

const WOOCOMMERCE: Pick<Layout, "name" | "statuses" | "refunds"> = {
  name: "woocommerce",
  statuses: { pending: "unpaid", onhold: "unpaid", failed: "unpaid", checkoutdraft: "unpaid" },
  refunds: "separate",
};

/**
 * The first that fits a file's header is its layout. They follow third-party descriptions, and have not been checked
 * against a live shop's export. A column of Toolbus's own layout, such as `delivered_at`, can be added to any.
 */
export const PLATFORM_LAYOUTS: Layout[] = [
  /**
   * There is no delivery date, so a fulfilled order's verdict is `unknown` until the customer gives one. Without
   * `Fulfillment Status` or `Fulfilled at`, paid orders count as not shipped.
   */
  {
    name: "shopify",
    marks: [["Name"], ["Financial Status", "Lineitem name"]],
    names: {
      order_id: ["Order ID", "Name"],
      status: ["Financial Status"],
      item: ["Lineitem name"],
      quantity: ["Lineitem quantity"],
      price: ["Lineitem price"],
      shipped_at: ["Fulfilled at"],
    },
    statuses: PAYMENT_WORDS,
    endsAtDispatch: true,
    discountsShipping: true,
    hidesTax: true,
    refunds: "separate",
  },
  /** Pending, on-hold and failed mean unpaid. A JSON order's `refunds` are summed. */
  { ...WOOCOMMERCE, marks: [["number"], ["date_created"], ["shipping_total"]], names: { order_id: ["number"] } },
  /** WooCommerce's export plugins. Items and refunds that are packed into cells are unpacked. */
  {
    ...WOOCOMMERCE,
    marks: [["order_total"], ["order_currency", "line_item_1", "refund_items"], ["shipping_total", "line_item_1"]],
    names: { order_id: ["order_number"], refunded: ["refund_items"], discount: ["discount_total"] },
  },
  /**
   * The paid amount is net of refunds in some exports; a warning says when nothing shows which. Joined titles stay one
   * item, unless 宝贝种类 and 宝贝总数量 show one of each.
   */
  {
    name: "taobao",
    marks: [["买家实际支付金额", "买家实付金额", "宝贝标题"]],
    names: {
      order_id: ["订单编号", "主订单编号"],
      sub_order_id: ["子订单编号"],
      item: ["宝贝标题", "标题"],
      quantity: ["宝贝总数量"],
      price: ["商品价格", "价格"],
      total: ["买家实际支付金额", "买家实付金额"],
      shipping: ["买家应付邮费"],
      ordered_at: ["订单创建时间"],
      customer: ["买家会员名"],
      subtotal: ["买家应付货款"],
    },
    currency: "CNY",
    isMarketplace: true,
    refunds: "either",
  },
  /** 退款成功 in 售后状态 closes the order, unless a refunded amount shows that it was partial. */
  {
    name: "pinduoduo",
    marks: [["用户实付金额", "订单成交时间"]],
    names: { order_id: ["订单号"], item: ["商品"], total: ["用户实付金额"], ordered_at: ["订单成交时间"] },
    currency: "CNY",
    isMarketplace: true,
  },
  /** A row for each sub-order. 订单完成时间 stands for the delivery date, which may have been earlier. */
  {
    name: "douyin",
    marks: [["选购商品"]],
    names: {
      order_id: ["主订单编号"],
      sub_order_id: ["子订单编号"],
      item: ["选购商品"],
      price: ["商品单价", "商品金额"],
      total: ["订单应付金额"],
      ordered_at: ["订单提交时间"],
      delivered_at: ["确认收货时间", "订单完成时间"],
    },
    currency: "CNY",
    isMarketplace: true,
  },
  /** The total is 应付金额, and an order with 余额支付 is refused. 订单完成时间 stands for the delivery date. */
  {
    name: "jd",
    marks: [["京东价"]],
    names: {
      quantity: ["订购数量"],
      price: ["京东价"],
      total: ["应付金额"],
      subtotal: ["订单金额"],
      delivered_at: ["订单完成时间"],
      customer: ["下单账号"],
    },
    parts: { credit: ["余额支付"] },
    currency: "CNY",
    statuses: { 等待付款: "unpaid", 等待出库: "paid", 等待确认收货: "shipped", 完成: "delivered" },
    isMarketplace: true,
  },
  /** Shopee Taiwan. 訂單完成時間 stands for the delivery date. A returned quantity with no refunded amount is refused. */
  {
    name: "shopee",
    marks: [["買家總支付金額"]],
    names: {
      after_sales: ["退貨 / 退款狀態"],
      price: ["商品活動價格"],
      total: ["買家總支付金額"],
      shipping: ["買家支付運費"],
      ordered_at: ["訂單成立日期"],
      shipped_at: ["實際出貨時間"],
      delivered_at: ["訂單完成時間"],
      customer: ["買家帳號"],
    },
    currency: "TWD",
    statuses: { 尚未付款: "unpaid", 不成立: "cancelled", 完成: "delivered" },
    isMarketplace: true,
  },
  /**
   * An empty status means paid. A lower `Adjusted Order Total`, other than zero, shows a refund. The orders report
   * names no items.
   */
  {
    name: "etsy",
    marks: [["Sale Date"], ["Order ID"], ["Number of Items", "Order Value", "Listing ID"]],
    names: {
      shipping: ["Shipping", "Delivery", "Order Shipping", "Order Delivery"],
      shipped_at: ["Date Posted"],
      subtotal: ["Order Value"],
      net_total: ["Adjusted Order Total"],
      tax: ["Order Sales Tax"],
    },
    parts: { discount: ["Discount Amount", "Shipping Discount", "Delivery Discount"] },
    statuses: PAYMENT_WORDS,
    listsOnlyPaid: true,
    zeroNetIsUnset: true,
    hidesTax: true,
    refunds: "separate",
  },
  /** The status comes from the dates, and `$` is USD. The report has no refunds. */
  {
    name: "ebay",
    marks: [["Sales Record Number"], ["Sold For"]],
    names: {
      price: ["Sold For"],
      shipping: ["Shipping And Handling", "Postage And Packaging", "Postage And Handling"],
      shipped_at: ["Shipped On Date", "Dispatched On Date", "Posted On Date"],
    },
    parts: { tax: ["Seller Collected Tax", "eBay Collected Tax"] },
    // Other dollars are written with their country, as in AU $5.00.
    currency: "USD",
    hidesTax: true,
  },
  /** Every amount is the row's. Prices in EUR, GBP, PLN and SEK include tax. The report has no refunds. */
  {
    name: "amazon",
    marks: [["amazon-order-id", "order-item-id"], ["purchase-date"], ["item-price"]],
    names: {
      order_id: ["amazon-order-id"],
      quantity: ["quantity-purchased"],
      price: [],
      line_total: ["item-price"],
      customer: ["buyer-email"],
    },
    parts: {
      discount: ["item-promotion-discount", "ship-promotion-discount"],
      tax: ["item-tax", "shipping-tax", "gift-wrap-tax"],
      surcharge: ["gift-wrap-price"],
    },
    per: { shipping: "row", discount: "row", tax: "row", surcharge: "row" },
    statuses: { pending: "unpaid", unshipped: "paid", shipping: "paid", shippeddeliveredtobuyer: "delivered" },
    taxIncludedIn: ["EUR", "GBP", "PLN", "SEK"],
  },
];
