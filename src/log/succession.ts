// How a log moves from one key to the next: a signed note, which both keys sign.
import { sha256, toBase64 } from '#platform'
import { quote } from '../protocol/errors.ts'
import { type Checkpoint, openCheckpoint } from './checkpoint.ts'
import { type NoteSigner, openNote, parseVerifierKey, signNote, verifierKey } from './note.ts'
import { readDecimal, readHash, refuse } from './text.ts'

/** It has spaces, which no origin has, so a succession can never be read as a checkpoint. */
const HEADER = 'vouchlog key succession v1'
export const MAX_SUCCESSIONS = 1000

export interface Succession {
  previous: string
  next: string
  /** The last tree that `previous` vouches for. The succession is the entry with this index. */
  size: number
  root: Uint8Array
  leaked: boolean
  /** As it was signed. */
  note: string
}

/** A log's verifier keys, and the successions between them, oldest first. */
export interface KeyHistory {
  first: string
  current: string
  successions: Succession[]
}

/** The one spelling of a verifier key, as entry 0 has it. */
export function normalLogKey(text: string): string {
  const { name, publicKey } = parseVerifierKey(text)
  return verifierKey(name, publicKey)
}

/** Each succession names the one before it, so a later key vouches for all the earlier ones. */
const linkTo = (earlier: string | undefined): string => toBase64(sha256(earlier ?? ''))

/** `earlier` is the log's last succession, if it has one. */
export function signSuccession(
  { origin, size, root }: Checkpoint,
  { previous, next, leaked, earlier }: { previous: NoteSigner; next: NoteSigner; leaked: boolean; earlier?: string },
): string {
  const keys = [previous, next].map(({ publicKey }) => verifierKey(origin, publicKey))
  const lines = [HEADER, ...keys, size, toBase64(root), leaked ? 'leaked' : 'planned', linkTo(earlier)]
  return signNote(`${lines.join('\n')}\n`, origin, previous, next)
}

/** Checks that both of the keys that it names signed it, and that it comes after `earlier`. */
export function openSuccession(note: string, earlier: string | undefined): Succession {
  const [header, previous = '', next = '', size = '', root = '', cause, link, end] = note.split('\n', 8)
  if (header !== HEADER || end !== '' || (cause !== 'planned' && cause !== 'leaked')) {
    refuse(`a succession must be the seven lines that begin with "${HEADER}", and their signatures`)
  }
  const [from, to] = [parseVerifierKey(previous), parseVerifierKey(next)]
  if (from.name !== to.name || previous !== normalLogKey(previous) || next !== normalLogKey(next)) {
    refuse('a succession must name two keys of one log, as /log/key serves them')
  }
  for (const key of [from, to]) openNote(note, key, 'a succession')
  if (link !== linkTo(earlier)) refuse(`the succession to ${quote(next)} does not follow the one before it`)
  const tree = { size: readDecimal(size, "a succession's size"), root: readHash(root, "a succession's root") }
  return { previous, next, ...tree, leaked: cause === 'leaked', note }
}

export const keysOf = ({ first, successions }: KeyHistory): string[] => [first, ...successions.map(({ next }) => next)]

/**
 * The keys of the log that has, or had, the key `pinned`. `notes` is what `/log/successions` serves, and is not
 * trusted. With `size`, it is the history of only that many entries, and `pinned` must be part of it.
 */
export function keyHistory(pinned: string, notes: readonly string[], size = Number.POSITIVE_INFINITY): KeyHistory {
  const trusted = normalLogKey(pinned)
  if (notes.length > MAX_SUCCESSIONS) refuse(`a log has at most ${MAX_SUCCESSIONS} successions`)
  const successions: Succession[] = []
  for (const note of notes) {
    const last = successions.at(-1)
    const succession = openSuccession(note, last?.note)
    if (last && (succession.previous !== last.next || succession.size <= last.size)) {
      refuse(`the succession to ${quote(succession.next)} does not follow the one before it`)
    }
    if (succession.size >= size) break
    successions.push(succession)
  }
  const history = {
    first: successions[0]?.previous ?? trusted,
    current: successions.at(-1)?.next ?? trusted,
    successions,
  }
  const keys = keysOf(history)
  if (new Set(keys).size < keys.length) refuse('a succession goes back to a key that was retired')
  if (!keys.includes(trusted)) refuse(`no succession names the key ${quote(trusted)}: they may be from another log`)
  return history
}

/** Takes a pinned key to the log's current one. Pin the result, so that a thief of an old key cannot lead elsewhere. */
export const currentLogKey = (pinned: string, notes: readonly string[]): string => keyHistory(pinned, notes).current

/** The keys that may have signed for entry `index`: the one that was current for it, and then the later ones. */
export function keysSince({ current, successions }: KeyHistory, index: number): string[] {
  return [...successions.filter(({ size }) => index < size).map(({ previous }) => previous), current]
}

/** The size that a checkpoint states, before its signature is checked. */
export const statedSize = (note: string): number => Number(note.split('\n', 2)[1])

/**
 * Opens a checkpoint of any age, with the key that was current at its size. Whoever has a retired key can still sign
 * a small one, so the result is only something to compare with the log.
 */
export function openEarlierCheckpoint(note: string, history: KeyHistory): Checkpoint {
  return openCheckpoint(note, keysSince(history, statedSize(note) - 1)[0] as string)
}
