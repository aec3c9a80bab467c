export { type Authentication, type Auth, type AuthContext, openAuth } from "./auth.ts";
export { type Identity, ownerId, ownersOf, type Principal } from "./identity.ts";
export { type Grant, grantSchema, type Keys, newSecret, openKeys } from "./keys.ts";
export { forbidden, type Refusal } from "./refusals.ts";
export {
  isFromOrchestrator,
  isUnderStaff,
  refusalOfDirectCall,
  type StaffRule,
  storeStaffRules,
  watchStaffRules,
} from "./staff-tools.ts";
