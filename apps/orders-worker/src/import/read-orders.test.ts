import { describe, expect, it } from "vitest";
import { type ReadOptions, readOrders } from "./read-orders.ts";

const read = (text: string, options: Partial<ReadOptions> = {}) =>
  readOrders(Buffer.from(text), { timeZone: "Asia/Shanghai", shopCurrency: "CNY", ...options });
const OWN = "order_id,status,item,total\n";

describe("columns", () => {
  it("reads a customer's id without what a data tool has added, and says when no column has one", async () => {
    const rows = ["4711.0", "'0077", "0.0", "v1.0"].map((customer, n) => `A${n},paid,5,${customer}`).join("\n");
    const named = await read(`order_id,status,total,customer\n${rows}`);
    expect(named.orders.map(({ customer }) => customer)).toEqual(["4711", "0077", undefined, "v1.0"]);
    expect(named.notes.join()).not.toContain("--map customer");
    expect((await read(`order_id,status,total,Kunde\n${rows}`)).notes.join()).toContain("--map customer");
  });

  it.each([
    "order_id,status,item,total,delivered_at",
    " ORDER ID ,Order-Status,Product,Total (CNY),Delivery date",
    "orderId,ｓｔａｔｕｓ,itemName,total_cny,deliveredAt",
    "訂單編號,訂單狀態,商品名稱,訂單金額（元）,簽收時間",
  ])("recognises %s", async (header) => {
    const { orders } = await read(`${header}\n007,已簽收,Lamp,12.50,2026-03-10`);
    const items = [{ name: "Lamp", quantity: 1 }];
    const order = { id: "007", status: "delivered", items, currency: "CNY", totalMinor: 1250, refundedMinor: 0 };
    expect(orders).toEqual([{ ...order, deliveredOn: "2026-03-10", example: false }]);
  });

  it.each([
    ["order_id,item,Summe\nA,x,1", {}, /status, total.*"Summe".*--map total=COLUMN/],
    ["order_id,status,total,Total\nA,paid,1,2", {}, /--map total=@3 or --map total=@4/],
    [`${OWN}A,paid,x,1`, { map: { total: "Summe" } }, /names no column/],
    [`${OWN}A,paid,x,1`, { map: { colour: "item" } }, /does not know the field "colour"/],
    [`${OWN}A,paid,x,1`, { status: { paid: "gone" } }, /names no status/],
    [OWN, {}, /no orders/],
    [`${OWN}A,paid,x,1`, { currency: "money" }, /--currency/],
  ])("refuses %j with %j", async (text, options, message) => {
    await expect(read(text, options)).rejects.toThrow(message);
  });

  it("follows --map, --status and --currency, and names what it does not read", async () => {
    const { orders, notes } = await read("Nr,Lage,Summe,Summe,Phone\nA,Unterwegs,1,2,555", {
      map: { id: "nr", status: "Lage", total: "@4" },
      status: { unterwegs: "shipped" },
      currency: "eur",
    });
    expect(orders).toMatchObject([{ id: "A", status: "shipped", totalMinor: 200, currency: "EUR" }]);
    expect(notes.join()).toMatch(/not read: "Summe", "Phone"/);
  });
});

describe("platforms", () => {
  it("combines Shopify's status columns", async () => {
    const { layout, orders, problems } = await read(
      `Name,Id,Email,Financial Status,Fulfillment Status,Cancelled at,Currency,Total,Refunded Amount,Lineitem name
#1,91,a@example.com,paid,fulfilled,,USD,30.00,0.00,Cup
#1,,,,,,,,,Plate
#2,92,,paid,unfulfilled,,USD,5.00,0.00,Cup
#3,93,,paid,unfulfilled,2026-03-02 10:15:00 -0500,USD,5.00,0.00,Cup
#4,94,,refunded,fulfilled,,USD,5.00,5.00,Cup
#5,95,,partially_refunded,partial,,USD,5.00,1.00,Cup
#6,96,,pending,unfulfilled,,USD,5.00,0.00,Cup
#7,97,,pending,fulfilled,,USD,5.00,0.00,Cup
#8,98,,partially_refunded,fulfilled,,USD,5.00,,Cup`,
    );
    expect(layout).toBe("shopify");
    expect(orders.map(({ status }) => status).join()).toBe(
      "delivered,paid,cancelled,refunded,shipped,unpaid,delivered",
    );
    expect(orders[0]).toMatchObject({ id: "#1", totalMinor: 3000, customer: "a@example.com", deliveredOn: undefined });
    expect(problems.map(({ line }) => line)).toEqual([10]);
    expect(orders[6]).toMatchObject({ outstandingMinor: 500 });
  });

  it("splits Taobao's joined titles only when the counts prove the split", async () => {
    const { layout, orders } = await read(
      "订单编号,买家实付金额,订单状态,宝贝标题,宝贝种类,宝贝总数量\n1,9,交易成功,杯子，盘子,2,2\n2,9,交易成功,杯子，白色,1,2",
      { shopCurrency: "TWD" },
    );
    expect([layout, orders[0]?.currency]).toEqual(["taobao", "CNY"]);
    expect(orders.map(({ items }) => items.map(({ name, quantity }) => `${name}×${quantity}`))).toEqual([
      ["杯子×1", "盘子×1"],
      ["杯子，白色×2"],
    ]);
  });

  it("reads Pinduoduo's after-sales column", async () => {
    const { layout, orders } = await read(
      "商品,订单号,订单状态,商品数量(件),用户实付金额(元),售后状态\n杯子,260302-1\t,已发货，待收货,2,9.90,无售后或售后取消\n杯子,260302-2\t,已收货,1,5,退款成功",
    );
    expect(layout).toBe("pinduoduo");
    expect(orders).toMatchObject([
      { id: "260302-1", status: "shipped", totalMinor: 990, items: [{ quantity: 2 }] },
      { status: "refunded" },
    ]);
  });
});

describe("rows", () => {
  it.each([
    ["repeated", "A,paid,Cup,30\nA,paid,Plate,30.00"],
    ["on the first row", "A,paid,Cup,30\nA,,Plate,"],
    ["in merged cells", "A,paid,Cup,30\n,,Plate,"],
    ["apart", "A,,Cup,\nB,paid,Fork,1\nA,paid,Plate,30"],
  ])("counts the total once when order fields are %s", async (_, rows) => {
    const { orders } = await read(OWN + rows);
    expect(orders[0]).toMatchObject({ totalMinor: 3000, items: [{ name: "Cup" }, { name: "Plate" }] });
  });

  it("makes 59.70 of three items at 19.90", async () => {
    const { orders } = await read("order_id,status,item,quantity,price\nA,paid,Case,3,19.90");
    expect(orders).toMatchObject([{ totalMinor: 5970 }]);
  });

  it.each([
    [`${OWN}A,paid,Cup,10\nA,paid,Plate,20`, 3, /line 2.*--map line_total/],
    [`${OWN}A,paid,Cup,10\nA,shipped,Plate,10`, 3, /differs/],
    [`${OWN}A,paid,Cup,€10\nA,paid,Plate,£10`, 3, /GBP.*EUR/],
    [`${OWN}A,pending,Cup,10`, 2, /--status "pending=STATUS"/],
    [`${OWN}A,,Cup,10`, 2, /no status/],
    [`${OWN}A,paid,Cup,`, 2, /no total/],
    [`${OWN},paid,Cup,10`, 2, /no order id/],
    [`${OWN}3.81E+18,paid,Cup,10`, 2, /formatted as text/],
    [`${OWN}3812345678901230000,paid,Cup,10`, 2, /15 digits/],
    [`${OWN}${"A".repeat(65)},paid,Cup,10`, 2, /64 characters/],
    [OWN + "A,paid,Cup,10\n".repeat(501), 2, /500 items/],
    ["id,status,item,price,total\nA,paid,Cup,5,5\nA,paid,Plate,5,5", 2, /its own item/],
    ["id,status,item,price\nA,paid,Cup,5\nA,paid,Cup,5", 2, /identical rows/],
    ["id,status,quantity,price\nA,paid,1.5,5", 2, /whole number/],
    ["id,status,total,refunded\nA,paid,5,6", 2, /more than the total/],
  ])("leaves out the whole order and names the line and the cause (%#)", async (text, line, cause) => {
    expect(await read(text)).toMatchObject({ orders: [], problems: [{ line, cause: expect.stringMatching(cause) }] });
  });

  it("does not assume the shop's currency in a file that names another", async () => {
    const text = `${OWN}A,paid,Cup,10\nB,paid,Cup,€10`;
    expect((await read(text)).problems).toEqual([{ line: 2, cause: expect.stringMatching(/EUR.*--currency/) }]);
    expect((await read(text, { currency: "EUR" })).orders).toHaveLength(2);
  });

  it("reads JSON orders with their items and numeric ids", async () => {
    const { orders } = await read(
      '[{"id":3812345678901234501,"status":"paid","customer":{"id":"c1"},"items":[{"name":"Case","quantity":3,"price":19.9}]}]',
    );
    expect(orders).toMatchObject([{ id: "3812345678901234501", totalMinor: 5970, customer: "c1" }]);
  });

  it("accepts a long id that ends in zeros beside one that does not", async () => {
    const { orders } = await read(`${OWN}3812345678901230000,paid,Cup,1\n3812345678901230001,paid,Cup,1`);
    expect(orders).toHaveLength(2);
  });

  it("names summaries and cut names in its notes", async () => {
    const text = `${OWN}A,paid,${"x".repeat(400)},10\nTotal,1,,10\n,,合计,10\nExported on 3 March,,,`;
    const { orders, problems, notes } = await read(text);
    expect([orders.map(({ items }) => items[0]?.name.length), problems]).toEqual([[300], []]);
    expect(notes.join()).toMatch(/Line 3.*Line 4.*Line 5.*cut to 300/);
  });

  it("stops part-way when the signal aborts", async () => {
    const stop = new AbortController();
    const text = OWN + Array.from({ length: 5000 }, (_, index) => `A${index},paid,Cup,1`).join("\n");
    const onProgress = () => stop.abort(new Error("stopped"));
    await expect(read(text, { signal: stop.signal, onProgress })).rejects.toThrow("stopped");
  });
});
