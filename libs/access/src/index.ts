export { type Authentication, type Auth, type AuthContext, type Identity, openAuth } from "./auth.ts";
export { type Grant, grantSchema, type Keys, newSecret, openKeys } from "./keys.ts";
export { forbidden, type Refusal } from "./refusals.ts";
