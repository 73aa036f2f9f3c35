// `vouchlog/verify`: checking what a registry gives out, with no server and on any runtime.
export { type Checkpoint, openCheckpoint } from '../log/checkpoint.ts'
export { verifyConsistency } from '../log/merkle.ts'
export { LdpError } from '../protocol/errors.ts'
export type { Entry } from '../protocol/stored/entries.ts'
export { type Audited, type AuditOptions, auditLog } from './audit.ts'
export { BadEntry } from './fault.ts'
export { type OfflineOptions, type OfflineVerdict, openProof, type ProvenEntry, verifyOffline } from './offline.ts'
export type { LogSource, Scratch, ScratchRow } from './ports.ts'
