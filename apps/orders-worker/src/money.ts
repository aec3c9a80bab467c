import { z } from "zod";

export interface Money {
  amount: string;
  currency: string;
}

const CURRENCY = "must be a currency code, such as CNY";

export const currencyCode = z
  .string(CURRENCY)
  .trim()
  .toUpperCase()
  .refine((code) => Intl.supportedValuesOf("currency").includes(code), CURRENCY);

const DECIMALS = new Map<string, number>();

export function decimalsOf(currency: string): number {
  const decimals =
    DECIMALS.get(currency) ??
    new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits ??
    2;
  DECIMALS.set(currency, decimals);
  return decimals;
}

/** Writes a whole, non-negative number of minor units with the currency's own number of decimals. */
export function money(minor: number, currency: string): Money {
  const decimals = decimalsOf(currency);
  const digits = String(minor).padStart(decimals + 1, "0");
  return { amount: decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`, currency };
}

export function minorOf({ amount, currency }: Money): number {
  return Math.round(Number(amount) * 10 ** decimalsOf(currency));
}

/** Undefined when the amount is finer than the currency's smallest unit. */
export function minorUnits(amount: string, code: string): number | undefined {
  const [whole = "", fraction = ""] = amount.split(".");
  const decimals = decimalsOf(code);
  if (/[1-9]/.test(fraction.slice(decimals))) return undefined;
  return Number(whole + fraction.slice(0, decimals).padEnd(decimals, "0"));
}

export function written({ amount, currency }: Money): string {
  return `${amount} ${currency}`;
}
