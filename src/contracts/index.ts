// Loads the schema, CEL and pattern libraries. Code that needs only terms.ts, usage.ts, exposure.ts, report.ts or
// recovery.ts imports those directly, and loads none of them.
export { checkAfter, checkBefore } from './check.ts'
export { compose } from './compose.ts'
export {
  expectedExposure,
  exposureByWindow,
  remainingExposure,
  reserve,
} from './exposure.ts'
export { checksOutput } from './grade.ts'
export { Contract, TrustBudget } from './model.ts'
export { type Auction, type AuctionRules, auction, type Negotiation, negotiate } from './negotiate.ts'
export { readContract, readTrustBudget } from './read.ts'
export { notify, recover } from './recovery.ts'
export { ContractViolation, enforce } from './report.ts'
export { checkChain, type StaticOptions } from './static.ts'
export { idOf, termsOf, toLdpContract } from './terms.ts'
export { checkUsable, checkUsage } from './usage.ts'
