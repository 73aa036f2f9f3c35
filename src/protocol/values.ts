// The small values that requests, replies and entries are made of.
import { z } from 'zod'
import { LIMITS } from './limits.ts'

/** LDP's tiers, lowest first. */
export const CLAIM_TYPES = ['self_claimed', 'runtime_observed', 'issuer_attested', 'externally_benchmarked'] as const
export const ATTESTED_CLAIM_TYPES = ['issuer_attested', 'externally_benchmarked'] as const
export const ROLES = ['admin', 'issuer', 'router', 'delegate', 'auditor', 'reader'] as const
const VERIFICATION_STATUSES = [
  'unverified',
  'self_verified',
  'peer_verified',
  'tool_verified',
  'human_verified',
] as const

export type ClaimType = (typeof CLAIM_TYPES)[number]
export type AttestedClaimType = (typeof ATTESTED_CLAIM_TYPES)[number]
export type Role = (typeof ROLES)[number]
export type VerificationStatus = (typeof VERIFICATION_STATUSES)[number]

export const ClaimType = z.enum(CLAIM_TYPES)
export const AttestedClaimType = z.enum(ATTESTED_CLAIM_TYPES)
export const Role = z.enum(ROLES)
export const VerificationStatus = z.enum(VERIFICATION_STATUSES)

/** The model version of a delegate that has not declared one. */
export const UNSPECIFIED_VERSION = 'unspecified'
export const DEFAULT_TRUST_DOMAIN = 'default'

/** In place of the id of a reporter that the reader may not know of. */
export const UNDISCLOSED = '(undisclosed)'

export const IdOrEmpty = z
  .string()
  .max(LIMITS.idLength)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'must not hold control characters or unpaired surrogates')
/** Opaque text. Without control characters, a newline can join ids into one key. */
export const Id = IdOrEmpty.min(1)
export const Peers = z.array(Id).max(LIMITS.trustedPeers)
export const Text = z.string().max(LIMITS.textLength)
export const Score = z.number().min(0, 'must be from 0 to 1').max(1, 'must be from 0 to 1; divide a percentage by 100')
export const SampleSize = z.int().min(1, 'must be at least 1: a score needs a task behind it').max(1e12)
export const Amount = z.number().min(0).max(1e15)
export const Count = z.int().min(0)
export const LogIndex = z.int().min(0)

/** As lenient as URL parsers are about slashes and spaces, and about a missing scheme too. */
const USERINFO = /^(\s*(?:[a-z][a-z\d+.\s-]*:[/\\\s]+)?)[^/\\?#]*@/i

/** The address without any user name or password. */
export const withoutUserinfo = (address: string): string => address.replace(USERINFO, '$1')

const TIME_FORM = 'must be an RFC 3339 time, such as 2027-01-02T10:00:00Z'
const [EARLIEST, LATEST] = [Date.parse('0000-01-01T00:00:00Z'), Date.parse('9999-12-31T23:59:59.999Z')]

/** Times are written back in UTC, where an offset could carry one out of RFC 3339's four-digit years. */
function isWritable(time: string): boolean {
  if (!time.startsWith('0000') && !time.startsWith('9999')) return true
  const instant = Date.parse(time)
  return EARLIEST <= instant && instant <= LATEST
}

export const Time = z
  .string(TIME_FORM)
  .toUpperCase()
  .check(z.iso.datetime({ offset: true, error: TIME_FORM }))
  .refine(isWritable, 'must fall in the years 0000 to 9999 in UTC')
/** Milliseconds since 1970, as entries and state hold times. */
export const Instant = z.int()
export const DAY_MS = 86_400_000

export const dayOf = (instant: number): number => Math.floor(instant / DAY_MS)
export const toInstant = (time: string): number => Date.parse(time)
let lastTime = { instant: Number.NaN, text: '' }

/** The entries of a batch share one time, and writing it out takes half a microsecond. */
export function toTime(instant: number): string {
  if (instant !== lastTime.instant) lastTime = { instant, text: new Date(instant).toISOString() }
  return lastTime.text
}

export const optionalInstant = (time?: string): number | undefined => (time === undefined ? undefined : toInstant(time))
export const optionalTime = (instant?: number): string | undefined =>
  instant === undefined ? undefined : toTime(instant)
