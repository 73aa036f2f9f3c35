// Loads the schema, CEL and pattern libraries. Code that needs only rules/, document/terms.ts, checks/findings.ts or
// checks/recovery.ts imports those directly, and loads none of them.
export { checkAfter, checkBefore } from './checks/check.ts'
export { ContractViolation, enforce } from './checks/findings.ts'
export { canCheckOutput, checksOutput } from './checks/grade.ts'
export { notify, recover } from './checks/recovery.ts'
export { checkChain, type StaticOptions } from './design/analyse.ts'
export { compose } from './design/compose.ts'
export { type Auction, type AuctionRules, auction, type Negotiation, negotiate } from './design/negotiate.ts'
export { Contract, TrustBudget } from './document/model.ts'
export { readContract, readTrustBudget } from './document/read.ts'
export { idOf, termsOf, toLdpContract } from './document/terms.ts'
export { expectedExposure, exposureByWindow, remainingExposure, reserve } from './rules/exposure.ts'
export { checkUsable, checkUsage } from './rules/usage.ts'
