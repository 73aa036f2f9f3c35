// C2SP tlog-policy: which witnesses a verifier trusts, and how many of them must have cosigned.
import { equalBytes } from '@noble/curves/utils.js'
import { fail, quote, within } from '../protocol/errors.ts'
import { parseWitnessKey } from './cosignature.ts'
import { parseVerifierKey, type VerifierKey } from './note.ts'

const MAX_DEFINITIONS = 256
const MAX_LENGTH = 1024 * 1024

export interface PolicyWitness {
  name: string
  key: VerifierKey
  url?: string
}

export interface WitnessGroup {
  threshold: number
  members: (PolicyWitness | WitnessGroup)[]
}

export interface WitnessPolicy {
  /** If there are any, a checkpoint must be signed by one of these. */
  logs: VerifierKey[]
  /** Those that can count towards the quorum. */
  witnesses: PolicyWitness[]
  quorum: WitnessGroup
}

function invalid(message: string): never {
  fail('INVALID_FILE', message)
}

const witnessesIn = ({ members }: WitnessGroup): PolicyWitness[] =>
  members.flatMap((member) => ('key' in member ? member : witnessesIn(member)))

/** A cosignature does not cover its witness's name, so one key under two names would count twice. */
function requireNew(key: VerifierKey, earlier: VerifierKey[]): VerifierKey {
  const same = earlier.find(({ publicKey }) => equalBytes(publicKey, key.publicKey))
  return same ? fail('INVALID_KEY', `the public key of ${quote(same.name)} is given twice`) : key
}

function groupOf(needed: string, members: WitnessGroup['members']): WitnessGroup {
  const threshold = needed === 'all' ? members.length : needed === 'any' ? 1 : /^\d+$/.test(needed) ? Number(needed) : 0
  if (threshold >= 1 && threshold <= members.length) return { threshold, members }
  return invalid(`a quorum must be "all", "any" or a number from 1 to ${members.length} (got ${quote(needed)})`)
}

/** The policy that `needed` of these witnesses must have cosigned: a number, `any` or `all`. */
export function policyOfWitnesses(vkeys: readonly string[], needed: number | string = 'all'): WitnessPolicy {
  if (vkeys.length === 0 || vkeys.length > MAX_DEFINITIONS) invalid(`name from 1 to ${MAX_DEFINITIONS} witnesses`)
  const keys = vkeys.map(parseWitnessKey)
  const witnesses = keys.map((key, place) => ({ name: key.name, key: requireNew(key, keys.slice(0, place)) }))
  return { logs: [], witnesses, quorum: groupOf(String(needed), witnesses) }
}

class PolicyReader {
  readonly logs: VerifierKey[] = []
  quorum: WitnessGroup | undefined
  readonly #witnessKeys: VerifierKey[] = []
  readonly #defined = new Map<string, PolicyWitness | WitnessGroup>()
  readonly #grouped = new Set<string>()

  read([keyword, first = '', second = '', ...rest]: string[]): void {
    if (this.logs.length + this.#defined.size > MAX_DEFINITIONS) {
      invalid(`a policy may define ${MAX_DEFINITIONS} logs, witnesses and groups`)
    }
    if (keyword === 'log' && first && rest.length === 0) {
      this.logs.push(requireNew(parseVerifierKey(first), this.logs))
    } else if (keyword === 'witness' && second && rest.length <= 1) {
      const key = requireNew(parseWitnessKey(second), this.#witnessKeys)
      this.#witnessKeys.push(key)
      this.#define(first, { name: first, key, url: rest[0] })
    } else if (keyword === 'group' && rest.length > 0) {
      const members = rest.map((name) => this.#member(name))
      this.#define(first, groupOf(second, members))
    } else if (keyword === 'quorum' && first && !second) {
      if (this.quorum) invalid('a policy has only one "quorum" line')
      this.quorum = first === 'none' ? { threshold: 0, members: [] } : { threshold: 1, members: [this.#named(first)] }
    } else {
      invalid('a line must be "log KEY [URL]", "witness NAME KEY [URL]", "group NAME COUNT MEMBER…" or "quorum NAME"')
    }
  }

  #define(name: string, value: PolicyWitness | WitnessGroup): void {
    if (name === 'none' || this.#defined.has(name)) invalid(`the name ${quote(name)} is already taken`)
    this.#defined.set(name, value)
  }

  #named(name: string): PolicyWitness | WitnessGroup {
    return this.#defined.get(name) ?? invalid(`no earlier line defines ${quote(name)}`)
  }

  #member(name: string): PolicyWitness | WitnessGroup {
    if (this.#grouped.has(name)) invalid(`${quote(name)} is already a member of a group, and may count only once`)
    this.#grouped.add(name)
    return this.#named(name)
  }
}

export function parseWitnessPolicy(text: string): WitnessPolicy {
  if (text.length > MAX_LENGTH) invalid(`a policy may have ${MAX_LENGTH} characters`)
  const reader = new PolicyReader()
  for (const [place, line] of text.split(/\r\n?|\n/).entries()) {
    const words = line.trim().split(/[ \t]+/)
    if (words[0] && !words[0].startsWith('#')) within(`line ${place + 1}`, () => reader.read(words))
  }
  const quorum = reader.quorum ?? invalid('the policy has no "quorum" line, which says who must have cosigned')
  return { logs: reader.logs, witnesses: witnessesIn(quorum), quorum }
}
