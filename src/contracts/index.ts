// Loads the schema, CEL and pattern libraries. Code that needs only terms.ts, usage.ts, exposure.ts, report.ts or
// recovery.ts imports those directly, and loads none of them.
export { checkAfter, checkBefore, type Finish, type Start } from './check.ts'
export { compose } from './compose.ts'
export {
  type ExposureWindow,
  expectedExposure,
  exposureByWindow,
  type Reserved,
  remainingExposure,
  reserve,
  windowKey,
} from './exposure.ts'
export { checksOutput } from './grade.ts'
export type { Hooks, Task, Verdict } from './hooks.ts'
export { Contract, TrustBudget } from './model.ts'
export { type Auction, type AuctionRules, auction, type Negotiation, negotiate } from './negotiate.ts'
export { readContract, readTrustBudget } from './read.ts'
export { type Attempts, type Delivery, type Notice, notify, type Recovery, recover } from './recovery.ts'
export { type Check, ContractViolation, enforce, type Report } from './report.ts'
export { checkChain, type Finding, type StaticOptions } from './static.ts'
export { idOf, termsOf, toLdpContract } from './terms.ts'
export { checkUsable, checkUsage, type Parties, type Usage } from './usage.ts'
