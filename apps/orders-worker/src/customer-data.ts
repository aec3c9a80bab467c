import { type CustomerData, inBatches, type ServiceContext } from "@toolbus/bus";
import { type Case, caseOf, detailsOf, ownerOf } from "./cases.ts";
import { openInbox } from "./inbox.ts";
import { money } from "./money.ts";
import type { Order } from "./order.ts";
import { belongsTo } from "./sale.ts";
import type { ShopSettings } from "./settings.ts";
import { openShop } from "./shop.ts";

function exportedOrder(order: Order): object {
  const { id, totalMinor, shippingMinor, outstandingMinor, refundedMinor, currency, example: _, ...rest } = order;
  const minors = { total: totalMinor, shipping: shippingMinor, outstanding: outstandingMinor, refunded: refundedMinor };
  const amounts = Object.entries(minors).flatMap(([name, minor]) =>
    minor === undefined ? [] : [[name, money(minor, currency)] as const],
  );
  return { order_id: id, ...rest, ...Object.fromEntries(amounts) };
}

/** Who decided is the staff's data, not the customer's. */
function exportedReturn(request: Case): object {
  const { next: _next, decisions, ...details } = detailsOf(request);
  return { ...details, decisions: decisions.map(({ by: _by, ...decision }) => decision) };
}

/** Both read every return, which is rare enough to need no index. */
export async function customerData({ bus, settings }: ServiceContext<ShopSettings>): Promise<CustomerData> {
  const shop = await openShop(bus, settings);
  const inbox = await openInbox(bus, shop);

  async function returnsOf(customer: string): Promise<Case[]> {
    const records = (await shop.returns.list()).filter(
      (each) => each.customer === undefined || belongsTo(each, customer),
    );
    const cases = await inBatches(records, (record) => caseOf(shop, record));
    return cases.filter((request) => belongsTo(ownerOf(request), customer));
  }

  return {
    export: async (customer) => ({
      orders: (await shop.store.list(customer, Infinity)).map(exportedOrder),
      returns: (await returnsOf(customer)).map(exportedReturn),
    }),
    async erase(customer) {
      // Returns go first, since some are known to be the customer's only by their order.
      const returns = await returnsOf(customer);
      for (const { record } of returns.toReversed()) {
        await shop.returns.erase(record);
        await inbox.forget(record.returnId);
      }
      return { orders: await shop.store.erase(customer), returns: returns.length };
    },
  };
}
