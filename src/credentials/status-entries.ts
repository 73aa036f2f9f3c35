// A credential's `credentialStatus`: which bits of which lists can take it back.
import { z } from 'zod'
import { LdpError, quote } from '../protocol/errors.ts'
import { STATUS_LIMITS } from '../protocol/limits.ts'
import { parse } from '../protocol/parse.ts'
import { refuse, toList } from './data-model.ts'

const ENTRY_TYPE = 'BitstringStatusListEntry'
/** The standard's other purposes, which do not make a credential invalid. */
const INFORMATIVE: unknown[] = ['refresh', 'message']

const WHOLE = 'must be a whole number in decimal digits'
const Entry = z.object({
  statusPurpose: z.enum(['revocation', 'suspension']),
  statusListIndex: z.union([z.string().regex(/^\d{1,15}$/, WHOLE), z.int().min(0)], WHOLE),
  statusListCredential: z
    .string()
    .max(STATUS_LIMITS.urlLength)
    .refine(isFetchable, 'must be an http or https URL with no user name or password'),
  statusSize: z.literal(1, 'must be 1').optional(),
})

export interface StatusEntry {
  url: string
  index: number
  purpose: z.infer<typeof Entry>['statusPurpose']
}

/** An entry, or why it cannot be read. */
export type ReadEntry = StatusEntry | string

function isFetchable(text: string): boolean {
  if (!/^https?:\/\/[^\s\p{Cc}]+$/iu.test(text) || !URL.canParse(text)) return false
  const { username, password } = new URL(text)
  return username + password === ''
}

function readEntry(given: Record<string, unknown>): ReadEntry {
  try {
    if (!toList(given.type).includes(ENTRY_TYPE)) refuse(`its type is ${quote(given.type)}, not ${ENTRY_TYPE}`)
    const entry = parse(Entry, given, 'the entry')
    return { url: entry.statusListCredential, index: Number(entry.statusListIndex), purpose: entry.statusPurpose }
  } catch (error) {
    if (!(error instanceof LdpError)) throw error
    return `its credentialStatus cannot be read: ${error.message}`
  }
}

/** `status` is that of a credential that `readCredential` has accepted. */
export function statusEntriesOf(status: unknown): ReadEntry[] {
  const given = (toList(status) as Record<string, unknown>[]).filter((one) => !INFORMATIVE.includes(one.statusPurpose))
  const { entriesPerCredential: limit } = STATUS_LIMITS
  const entries = given.slice(0, limit).map(readEntry)
  return given.length > limit ? [...entries, `its credentialStatus has more than ${limit} entries`] : entries
}

/**
 * Where the list that a credential names may be found, signed by `did`. A Vouchlog registry serves the same bits under each
 * hosted key, which helps when the named list is signed by a compromised key, or by the log's key as in release 0.1.0.
 */
export function addressesOf(url: string, did: string): string[] {
  const list = /^([^?#]+\/v1\/status-lists\/\d+)(\?issuer=did:key:\w+)?$/.exec(url)?.[1]
  return list === undefined ? [url] : [...new Set([url, `${list}?issuer=${did}`])]
}
