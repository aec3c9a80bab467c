/** What would give away the travel and shop examples, in each of the three languages. */
const EXAMPLE_WORDS =
  /travel|weather|forecast|attraction|itinerar|\bsights?\b|\bcity\b|vienna|\bshop|\borders?\b|_order|refund|天[氣气]|景[點点]|旅[遊行]|城市|訂單|订单|退[貨货]|客服/i;

/** Each such word in `text`, with enough around it to find it by. */
export function exampleWordsIn(text: string): string[] {
  return text.match(new RegExp(`.{0,30}(?:${EXAMPLE_WORDS.source}).{0,30}`, "gi")) ?? [];
}
