// What a credential's own status lists say of it. The registry and the commands both decide it here.
import { type LdpError, ldpError, quote } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import { toTime } from '../protocol/values.ts'
import type { StatusList } from './status-credential.ts'
import type { ReadEntry, StatusEntry } from './status-entries.ts'
import { decodeList, statusOf } from './status-list.ts'

export interface KnownList extends StatusList {
  fresh_until: number
}

/** A verified list, or why there is none. */
export type FoundList = KnownList | string

export type StatusFinding =
  { result: 'passed' } | { result: 'failed'; error: LdpError } | { result: 'not_checked'; reason: string }

/** `asOf` is given for a verdict about the past. */
export interface When {
  now: number
  asOf?: number
}

const unchecked = (reason: string): StatusFinding => ({ result: 'not_checked', reason })

/** The entry's bit, or why this list does not have it. */
export function bitOf(
  { index, purpose }: Omit<StatusEntry, 'url'>,
  { purposes }: StatusList,
  bits: Uint8Array,
): boolean | string {
  if (!purposes.includes(purpose)) return `it is for ${quote(purposes)}, not ${purpose}`
  // One bit could not say which of the two it means.
  if (purposes.includes('revocation') && purposes.includes('suspension')) return 'it is for two purposes at once'
  return index < bits.length * 8 ? statusOf(bits, index) : `it has ${bits.length * 8} entries, and so no index ${index}`
}

export const staleness = ({ fresh_until, issued_at }: KnownList): string =>
  issued_at === undefined
    ? 'this copy has no date, and may be old'
    : `this copy was fresh only until ${toTime(fresh_until)}`

const unusable = (url: string, why: string): string => `the status list at ${url} could not be used: ${why}`

function checkEntry(entry: StatusEntry, list: FoundList, { now, asOf }: When): StatusFinding {
  const { url, purpose } = entry
  if (typeof list === 'string') return unchecked(unusable(url, list))
  const bit = bitOf(entry, list, decodeList(list.encoded))
  if (typeof bit === 'string') return unchecked(unusable(url, bit))
  // A revocation is for good: once set, a bit holds for all later times, and while clear, for all earlier ones.
  const isRevocation = purpose === 'revocation'
  const signedAt = list.issued_at ?? now
  const margin = isRevocation ? 0 : LIMITS.clockSkewMs
  if (asOf !== undefined && asOf < signedAt - margin && (bit || !isRevocation)) {
    return unchecked(
      `the status list at ${url} ${bit ? `now shows a ${purpose}, but not since when` : 'shows only the present'}`,
    )
  }
  if (bit && isRevocation) {
    return { result: 'failed', error: ldpError('CREDENTIAL_REVOKED', `it is revoked in its status list, ${url}`) }
  }
  if (list.fresh_until <= now) return unchecked(unusable(url, staleness(list)))
  if (!bit) return { result: 'passed' }
  return { result: 'failed', error: ldpError('CREDENTIAL_SUSPENDED', `it is suspended in its status list, ${url}`) }
}

/** It passes only if every entry does. */
export async function checkStatus(
  entries: ReadEntry[],
  find: (url: string) => Promise<FoundList>,
  when: When,
): Promise<StatusFinding> {
  let finding: StatusFinding = { result: 'passed' }
  for (const entry of entries) {
    const next = typeof entry === 'string' ? unchecked(entry) : checkEntry(entry, await find(entry.url), when)
    if (next.result === 'failed') return next
    if (finding.result === 'passed') finding = next
  }
  return finding
}

export const UNCHECKED = 'Revocation was not checked'
export const uncheckedNote = (reason: string): string => `${UNCHECKED}, because ${reason}.`
