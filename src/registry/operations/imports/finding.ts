// Reads imports back from the log: their claims by the `import_id` in the evidence, and their additions by the marks.
import { parseJws } from '../../../credentials/jws.ts'
import type { Entry, EntryKind, EntryOf } from '../../../protocol/stored/entries.ts'
import { Id } from '../../../protocol/values.ts'
import { clockCorrections, timeAsRead } from '../../../state/log-time.ts'
import type { Party } from '../../../state/rows.ts'
import { type Stored, search } from '../../archive/entries.ts'
import type { Registry } from '../../registry.ts'
import { topicKey, WHOLE_LOG } from '../../search/index-keys.ts'
import type { ImportScope, Mark, Part } from './marks.ts'

export interface Import extends ImportScope {
  /** Of its latest addition or attestation. */
  at: number
  log_index: number
  files: Set<string>
  attestations: string[]
  /** By party: what it added and no undo has removed, with the entry that added each part. */
  additions: Map<string, Map<Part, number>>
}

export interface Findings {
  imports: Import[]
  /** By party: the latest entry about it that no import wrote. */
  changes: Map<string, { index: number; kind: EntryKind }>
  /** By place: the parties as they were at the end of what was read. */
  parties: readonly Party[]
}

const FILES_LISTED = 32

function partyChangedBy(entry: Entry): string | undefined {
  if (entry.kind === 'card') return entry.delegate_id
  return entry.kind !== 'contract' && 'id' in entry ? entry.id : undefined
}

/** Evidence is the issuer's to write, so its shape is not taken on trust. */
function importedFiles({ jws }: EntryOf<'attestation'>): { import_id: string; name?: unknown }[] {
  const { evidence = [] } = parseJws(jws).payload as { evidence?: object }
  return ([evidence].flat() as { import_id: string }[]).filter((item) => Id.safeParse(item?.import_id).success)
}

/** Finds the imports that pass both filters. The time that it takes grows with the attestations that it must read. */
export async function findImports(registry: Registry, only: { issuer?: string; id?: string }): Promise<Findings> {
  const { state, store } = registry
  const range = { from: 0, to: state.size }
  const parties = state.parties.values.slice()
  const changes: Findings['changes'] = new Map()
  const imports = new Map<string, Import>()

  function importOf({ id, issuer, skill, claim_type }: ImportScope): Import | undefined {
    if ((only.id ?? id) !== id || (only.issuer ?? issuer) !== issuer) return undefined
    const key = `${issuer}\n${id}`
    if (!imports.has(key)) {
      const empty = { at: 0, log_index: 0, files: new Set<string>(), attestations: [], additions: new Map() }
      imports.set(key, { id, issuer, skill, claim_type, ...empty })
    }
    return imports.get(key)
  }

  function date(found: Import, { index, entry }: Stored): void {
    if (index < found.log_index) return
    found.log_index = index
    found.at = timeAsRead(clockCorrections(state), entry.at, index)
  }

  function seeMark(mark: Mark, party: string, stored: Stored): void {
    const found = importOf(mark)
    if (!found) return
    const parts = found.additions.get(party) ?? new Map<Part, number>()
    for (const part of mark.added ?? []) parts.set(part, stored.index)
    for (const part of mark.removed ?? []) parts.delete(part)
    if (parts.size > 0) found.additions.set(party, parts)
    else found.additions.delete(party)
    if (mark.added) date(found, stored)
  }

  // A party that an import created can write nothing until an admin gives it a key, so the admins' entries tell all.
  const admins = parties.filter(({ role }) => role === 'admin').map(({ id }) => topicKey('other', id))
  let markedUntil = 0
  for await (const slice of search(store, admins, range)) {
    const mayBeMarked = slice.filter(({ entry }) => entry.annex && entry.kind !== 'card' && partyChangedBy(entry))
    const annexes = mayBeMarked.length > 0 ? await store.annexesAt(mayBeMarked.map(({ index }) => index)) : undefined
    for (const stored of slice) {
      const { index, entry } = stored
      const party = partyChangedBy(entry)
      if (party === undefined || index < markedUntil) continue
      const mark: Mark | undefined = JSON.parse(annexes?.get(index) ?? '{}').import
      if (mark) {
        markedUntil = index + mark.entries
        seeMark(mark, party, stored)
      } else changes.set(party, { index, kind: entry.kind })
    }
  }

  for await (const slice of search(store, [topicKey('attestation', only.issuer ?? WHOLE_LOG)], range)) {
    for (const stored of slice) {
      const { entry } = stored
      if (entry.kind !== 'attestation') continue
      const files = importedFiles(entry)
      const { issuer, skill, claim } = entry
      const found = files[0] && importOf({ id: files[0].import_id, issuer, skill, claim_type: claim.claim_type })
      if (!found) continue
      date(found, stored)
      found.attestations.push(claim.id)
      for (const { name } of files)
        if (typeof name === 'string' && found.files.size < FILES_LISTED) found.files.add(name)
    }
  }
  return { imports: [...imports.values()].sort((a, b) => b.log_index - a.log_index), changes, parties }
}
