export { ContractViolation, type Report } from '../contracts/checks/findings.ts'
export type { Hooks } from '../contracts/checks/hooks.ts'
export type { Contract, TrustBudget } from '../contracts/document/model.ts'
export { checkUsage, type Usage } from '../contracts/rules/usage.ts'
export type { ErrorCategory, ErrorCode } from '../protocol/errors.ts'
export { LdpError } from '../protocol/errors.ts'
export type { RankedDelegate } from '../protocol/rankings.ts'
export type { ContractReport } from '../protocol/routes/contracts.ts'
export type { Observation, Verification } from '../protocol/routes/evidence.ts'
export type { Input, Operation, Reply } from '../protocol/routes/index.ts'
export type { TaskLineage } from '../protocol/routes/lineage.ts'
export type { Decision, Ranking } from '../protocol/routes/routing.ts'
export type { A2aOptions } from './a2a/call.ts'
export type { A2aEvent, A2aPart } from './a2a/messages.ts'
export { type CallOptions, type Client, type ClientOptions, createClient, pages } from './client.ts'
export { auction, checkChain, compose, holdAuction, loadContracts, negotiate, readContract } from './contracts.ts'
export { verifyHistory } from './history.ts'
export { LdpCaller, type LdpCallerOptions } from './ldp/caller.ts'
export { createRouter, type Router, type RouterOptions } from './routing/router.ts'
export {
  type Assignment,
  type Attempt,
  type Grade,
  type Routed,
  type RoutedTask,
  TaskFailed,
  type Work,
} from './routing/task.ts'
