// Brings a followed issuer's keys and compromises level with its source's.
import { didKeyToJwk } from '../../../credentials/keys.ts'
import { fail, quote } from '../../../protocol/errors.ts'
import type { MirroredPage } from '../../../protocol/routes/following.ts'
import type { EntryBody, MirroredFrom } from '../../../protocol/stored/entries.ts'
import { hasAlias } from '../../../state/parties/aliases.ts'
import { requireIssuer } from '../../../state/parties/parties.ts'
import type { State } from '../../../state/state.ts'
import type { Following } from './placement.ts'

export const mirroredFrom = ({ origin }: Following, { log_index, at }: Omit<MirroredFrom, 'origin'>): MirroredFrom => ({
  origin,
  log_index,
  at,
})

/** The entries that are missing here, in the source's order. A key that an admin pinned here must be among `keys`. */
export function missingKeyEntries(state: State, following: Following, keys: MirroredPage['keys']): EntryBody[] {
  const { origin, name, issuer: id } = following
  const held = new Map(requireIssuer(state, id).keys.map((key) => [key.did, key]))
  const latestHeld = keys.findLastIndex(({ did }) => held.has(did))
  if (latestHeld < 0) {
    fail(
      'UNKNOWN_KEY',
      `${quote(name)} at ${origin} has never had the key of ${quote(id)}, so nothing of it is mirrored: it signs as ${keys.at(-1)?.did}. Check the names under issuers in the relay's file`,
    )
  }
  const entries: (EntryBody & { mirrored_from: MirroredFrom })[] = []
  for (const [place, key] of keys.entries()) {
    const { did, compromise } = key
    if (!held.has(did)) {
      // It is another issuer's here, and the source has no say over that one.
      if (state.keyHolders.get(did) !== undefined) continue
      const added = { id, signing_key: { did, jwk: didKeyToJwk(did) }, mirrored_from: mirroredFrom(following, key) }
      entries.push(place < latestHeld ? { kind: 'earlier_key', ...added } : { kind: 'rotation', ...added })
    }
    if (compromise && compromise.since < (held.get(did)?.compromised_since ?? Infinity)) {
      const { since } = compromise
      entries.push({ kind: 'compromise', id, did, since, mirrored_from: mirroredFrom(following, compromise) })
    }
  }
  entries.sort((a, b) => a.mirrored_from.log_index - b.mirrored_from.log_index)
  return hasAlias(state, { origin, name, id }) ? entries : [{ kind: 'alias', origin, name, id }, ...entries]
}
