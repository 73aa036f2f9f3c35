// An entry's bytes must mean one thing, to every parser.

import { isSameJson, parse } from '../../protocol/parse.ts'
import { Entry } from '../../protocol/stored/entries.ts'
import { requireKnownEntry } from '../../protocol/stored/versions.ts'
import { inconsistent } from '../fault.ts'

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export function leafText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes)
  } catch {
    return inconsistent('it is not UTF-8')
  }
}

export function readStrictly(leaf: string): Entry {
  let value: unknown
  try {
    value = JSON.parse(leaf)
  } catch {
    inconsistent('it is not JSON')
  }
  requireKnownEntry(value)
  if (JSON.stringify(value) !== leaf) {
    inconsistent('parsers may read it differently: it repeats a member, or spells a number, text or space unusually')
  }
  const checked = parse(Entry, value, 'it', 'LOG_INCONSISTENT')
  // Schemas shared with requests pass over unknown members. The frequent kinds have none, or are compared whole later.
  const isFrequent = checked.kind === 'observation' || checked.kind === 'attestation' || checked.kind === 'decision'
  if (!isFrequent && !isSameJson(checked, value)) {
    inconsistent('it holds a member that the format does not have')
  }
  return value as Entry
}
