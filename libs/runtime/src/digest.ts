import { hash } from "node:crypto";

/** 32 hex digits that stand for `data` in a key or a subject. Stored keys are made of them, so they must never change. */
export const digestOf = (data: string | Buffer): string => hash("sha256", data).slice(0, 32);
