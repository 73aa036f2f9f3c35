// What a live registry answers today must follow from its log: every ranking, and every status list.

import { sha256, toBase64url } from '#platform'
import { checkSignature, parseJws } from '../../credentials/jws.ts'
import { didKeyToJwk } from '../../credentials/keys.ts'
import { decodeList, STATUS_LIST_SIZE, statusOf } from '../../credentials/status-list.ts'
import { quote } from '../../protocol/errors.ts'
import { canonicalJson, parse } from '../../protocol/parse.ts'
import { Placing } from '../../protocol/rankings.ts'
import type { Ranking } from '../../protocol/routes/routing.ts'
import { toInstant } from '../../protocol/values.ts'
import { isSkillListed } from '../../read-models/skills.ts'
import { annulment, findAttestation, sealOf } from '../../state/attestations/attestations.ts'
import { requireParty } from '../../state/parties/parties.ts'
import { retirementAfter } from '../../state/secrets.ts'
import type { State } from '../../state/state.ts'
import type { Replayed } from '../audit.ts'
import { inconsistent } from '../fault.ts'
import { isSignedByLog } from '../reading/log-key.ts'

/** A ranked delegate, with the explanation of its score reduced to a digest. */
interface RankedDigest {
  delegate_id: string
  trust_score: number | null
  credentials: { id: string; seal: string }[]
  digest: string
}

interface GivenRanking extends Pick<Ranking, 'skill' | 'as_of' | 'log_size'> {
  places: RankedDigest[]
}

/** The credentials of a log that is still under rule 1 all name the list that the log's key signs. */
export const hasIssuerLists = ({ rule }: { rule: number }): boolean => rule > 1

interface StatusListPayload {
  issuer?: unknown
  credentialSubject?: { encodedList?: unknown }
}

async function isSignedBy(jws: string, did: string): Promise<boolean> {
  return did.startsWith('did:key:') && checkSignature(jws, didKeyToJwk(did))
}

const listName = (list: number, issuer?: string): string => (issuer ? `${list} of ${issuer}` : String(list))

const digestOf = (placing: unknown): string =>
  toBase64url(sha256(canonicalJson(parse(Placing, placing, 'a ranked delegate', 'LOG_INCONSISTENT'))))

/** Answers are gathered first, and compared as the replay passes the size that each was given at. */
export class AnswerCheck {
  readonly #asker: string
  readonly #from: number
  readonly #answers = new Map<number, GivenRanking[]>()
  readonly #skills = new Set<string>()
  #unlisted: string[] = []
  /** The lists of hosted keys that another key signed. With no `signer`, the log's key did. */
  readonly #signedByOthers: { did: string; list: number; signer?: string }[] = []
  readonly #numbers = new Set<number>()
  /** The bits of each list, by its `listName`. */
  readonly #statusLists = new Map<string, Uint8Array>()

  /** `from` is the size of the log before `asker` asked anything. */
  constructor(asker: string, from: number) {
    this.#asker = asker
    this.#from = from
  }

  get checked(): { rankings: number; status_lists: number } {
    return { rankings: this.#skills.size, status_lists: this.#numbers.size }
  }

  /** Takes every page of a skill's ranking, and returns its `as_of` time. */
  async addRanking(skill: string, pages: AsyncIterable<Ranking>): Promise<number> {
    let answer: GivenRanking | undefined
    for await (const { as_of, log_size, delegates } of pages) {
      answer ??= { skill, as_of, log_size, places: [] }
      for (const ranked of delegates) {
        const { delegate_id, trust_score, lineage } = ranked
        const credentials = lineage.attestations.map(({ id, jws }) => ({ id, seal: sealOf(jws) }))
        answer.places.push({ delegate_id, trust_score, credentials, digest: digestOf(ranked) })
      }
      if (answer.places.length > log_size) inconsistent(`the ranking for ${quote(skill)} has no end`)
    }
    if (!answer || answer.log_size < this.#from) {
      inconsistent(`the ranking for ${quote(skill)} is stale: it leaves out some of the log's ${this.#from} entries`)
    }
    this.#answers.set(answer.log_size, [...(this.#answers.get(answer.log_size) ?? []), answer])
    this.#skills.add(skill)
    return toInstant(answer.as_of)
  }

  /**
   * `issuer` is the DID of the hosted key whose list it is. The log's key signs a list that has none. Once a key's secret
   * is gone, a later key of its issuer signs for it, or else the log's key does.
   */
  async addStatusList(jws: string, logKey: string, list: number, issuer?: string): Promise<void> {
    const { issuer: named, credentialSubject } = parseJws(jws).payload as StatusListPayload
    const isByLog = await isSignedByLog(jws, [logKey])
    const signer = isByLog ? undefined : String(named)
    if (signer !== undefined && !(issuer && (await isSignedBy(jws, signer))))
      inconsistent(`status list ${listName(list, issuer)} is not signed with ${issuer ? 'that' : "the log's"} key`)
    if (issuer && signer !== issuer) this.#signedByOthers.push({ did: issuer, list, signer })
    this.#numbers.add(list)
    this.#statusLists.set(listName(list, issuer), decodeList(String(credentialSubject?.encodedList)))
  }

  /** Called after each entry. */
  see(replayed: Replayed): void {
    const { state } = replayed
    if (state.size === this.#from) {
      this.#unlisted = state.skills.keys.filter((skill) => !this.#skills.has(skill))
      this.#checkSigners(state)
      this.#compareStatuses(state, 'annulled')
    }
    // A skill may have left the list while the list was being read.
    if (this.#unlisted.length > 0) this.#unlisted = this.#unlisted.filter((skill) => isSkillListed(state, skill))
    const answers = this.#answers.get(state.size)
    if (!answers) return
    for (const answer of answers) this.#compareRanking(replayed, answer)
    this.#answers.delete(state.size)
  }

  finish(state: State): void {
    const [unlisted] = this.#unlisted
    if (unlisted) inconsistent(`the registry's list of skills leaves out ${quote(unlisted)}`)
    const [size] = this.#answers.keys()
    if (size !== undefined) inconsistent(`a ranking is of ${size} entries, but the log has ${state.size}`)
    this.#compareStatuses(state, 'sound')
  }

  #checkSigners(state: State): void {
    for (const { did, list, signer } of this.#signedByOthers) {
      const keys = state.parties.get(state.keyHolders.get(did) ?? '')?.keys ?? []
      const [key, other] = [did, signer].map((wanted) => keys.find((held) => held.did === wanted))
      const maySign = key && (signer === undefined || (other && other.log_index > key.log_index))
      if (maySign && retirementAfter(state, key.log_index)) continue
      inconsistent(`status list ${listName(list, did)} is not signed with that key`)
    }
  }

  #compareRanking({ state, ranker }: Replayed, { skill, as_of, log_size, places }: GivenRanking): void {
    const wrong = (what: string): never =>
      inconsistent(`the ranking for ${quote(skill)} does not follow from the log's ${log_size} entries: ${what}`)
    const time = toInstant(as_of)
    if (!(time >= state.at) || !state.skills.get(skill)) wrong('its skill or its as_of does not fit them')
    for (const { id, seal } of places.flatMap(({ credentials }) => credentials)) {
      const attestation = findAttestation(state, id)
      if (attestation?.seal !== seal) wrong(`it counts a credential, ${quote(id)}, that is not logged`)
      else if (attestation.revoked !== undefined)
        wrong(`it counts ${quote(id)}, which entry ${attestation.revoked} revoked`)
    }
    const asker = requireParty(state, this.#asker)
    const { delegates } = ranker.rank({ skill }, { time, asker, offset: 0, limit: places.length + 1 })
    for (const [place, replayed] of delegates.entries()) {
      const given = places[place]
      if (given?.digest === digestOf(replayed)) continue
      const [was, is] = [given, replayed].map((one) =>
        one ? `${quote(one.delegate_id)} (${one.trust_score})` : 'nobody',
      )
      wrong(
        was === is ? `${is} is shown with other evidence` : `place ${place + 1} goes to ${was}, and should to ${is}`,
      )
    }
    if (places.length > delegates.length) wrong(`it ranks ${places.length} delegates, and should ${delegates.length}`)
  }

  /**
   * The log grows while the lists are read, but a bit is never cleared. So an attestation that was annulled before must
   * have its bit set, and one that is still sound at the end must not.
   */
  #compareStatuses(state: State, side: 'annulled' | 'sound'): void {
    for (const skill of state.skills.keys) {
      for (const attestation of state.attestations(skill).values) {
        const { status_index: index, id } = attestation
        const isAnnulled = side === 'annulled'
        if (index === undefined || isAnnulled !== !!annulment(state, attestation)) continue
        for (const issuer of hasIssuerLists(state.settings.policy) ? [undefined, attestation.did] : [undefined]) {
          const list = listName(Math.floor(index / STATUS_LIST_SIZE), issuer)
          const bits = this.#statusLists.get(list)
          if (!bits && attestation.log_index < this.#from) inconsistent(`status list ${list} is not served`)
          if (!bits || statusOf(bits, index % STATUS_LIST_SIZE) === isAnnulled) continue
          const shown = isAnnulled
            ? 'valid, but the log revokes or voids it'
            : 'revoked, but the log does not revoke it'
          inconsistent(`status list ${list} shows ${quote(id)} (entry ${attestation.log_index}) as ${shown}`)
        }
      }
    }
  }
}
