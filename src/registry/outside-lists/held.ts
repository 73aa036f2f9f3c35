// The outside status lists that the registry holds: the newest verified copy of each, by issuer and address.
import { sha256, toBase64url } from '#platform'
import type { FoundList, KnownList } from '../../credentials/status-check.ts'
import { decodeList } from '../../credentials/status-list.ts'
import { fail, quote } from '../../protocol/errors.ts'
import { LIMITS, STATUS_LIMITS } from '../../protocol/limits.ts'
import { requireIssuer } from '../../state/parties/parties.ts'
import type { Registry } from '../registry.ts'
import { RelayRecords } from '../relay-records.ts'

interface HeldList extends KnownList {
  /** When it was last handed over. */
  held_at: number
}

const listsOf = ({ store }: Registry): RelayRecords<HeldList> => new RelayRecords(store, 'status-lists')
const keyOf = (issuer: string, url: string): string => toBase64url(sha256(`${issuer}\n${url}`))

/**
 * The keys that may sign the list of a credential that `did` signed, or of any credential: that key and the later ones.
 * An earlier key may have been retired because it was exposed, and a compromised key could revoke everything for good.
 */
export function listSigners({ state }: Registry, issuer: string, did?: string): string[] {
  const { keys } = requireIssuer(state, issuer)
  const first = keys.findIndex((key) => key.did === did)
  return keys.slice(Math.max(first, 0)).flatMap((key) => (key.compromised_since === undefined ? key.did : []))
}

export async function heldList(registry: Registry, issuer: string, url: string): Promise<KnownList | undefined> {
  const held = await listsOf(registry).get(keyOf(issuer, url))
  // After a clock correction, a copy must not stay fresh until the time that the wrong clock had shown.
  return held && held.held_at > registry.time + held.ttl ? { ...held, fresh_until: registry.time } : held
}

/** `held`, if it speaks for a credential whose lists `signers` may sign. */
export function usableList(held: KnownList | undefined, signers: string[]): FoundList {
  if (!held) return 'the registry holds no copy'
  return signers.includes(held.signer) ? held : "the registry's copy is signed by a compromised or earlier key"
}

function supersedes(offered: KnownList, held: KnownList, signers: string[], now: number): boolean {
  // Neither a stolen key's list, nor one taken under a wrong clock, may keep the true one out.
  if (!signers.includes(held.signer) || (held.issued_at ?? 0) > now + LIMITS.clockSkewMs) return true
  if (signers.indexOf(offered.signer) < signers.indexOf(held.signer)) return false
  const lead = (offered.issued_at ?? 0) - (held.issued_at ?? 0)
  if (lead !== 0 || offered.encoded === held.encoded) return lead >= 0
  // The dates cannot order them, so the one that has lost a bit is taken to be the older.
  const bits = decodeList(offered.encoded)
  return decodeList(held.encoded).every((byte, at) => (byte & ~(bits[at] ?? 0)) === 0)
}

async function reserve({ store }: Registry, issuer: string, key: string): Promise<void> {
  await new RelayRecords<string[]>(store, 'status-list-keys').update(issuer, (keys = []) => {
    if (keys.includes(key)) return undefined
    if (keys.length < STATUS_LIMITS.listsPerIssuer) return [...keys, key]
    return fail('TOO_LARGE', `the registry already holds ${keys.length} status lists of ${quote(issuer)}`)
  })
}

/** Keeps a verified list unless a newer one is held, and returns the one that then stands. */
export async function holdList(
  registry: Registry,
  issuer: string,
  url: string,
  offered: KnownList,
): Promise<{ list: KnownList; isOffered: boolean }> {
  const key = keyOf(issuer, url)
  const records = listsOf(registry)
  if (!(await records.get(key))) await reserve(registry, issuer, key)
  let isOffered = false
  const list = await records.update(key, (held) => {
    isOffered = !held || supersedes(offered, held, listSigners(registry, issuer), registry.time)
    return isOffered ? { ...offered, held_at: registry.time } : undefined
  })
  return { list: list as KnownList, isOffered }
}
