// Logs a page of a followed issuer's feed. Every step looks at what the log already holds, so a page can be sent again.
import { readCredential } from '../../../credentials/attestation.ts'
import { openResults } from '../../../credentials/task-results.ts'
import { fail, LdpError, quote } from '../../../protocol/errors.ts'
import { isSameJson } from '../../../protocol/parse.ts'
import type { MirroredPage } from '../../../protocol/routes/following.ts'
import type { Claim } from '../../../protocol/stored/claims.ts'
import { findAttestation, sealOf } from '../../../state/attestations/attestations.ts'
import { attestationBody, namesSigner } from '../../../state/attestations/signers.ts'
import { hasAlias } from '../../../state/parties/aliases.ts'
import { requireIssuer } from '../../../state/parties/parties.ts'
import type { State } from '../../../state/state.ts'
import { Call, type Handler } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { checkHeldLists } from '../../outside-lists/checks.ts'
import type { Registry } from '../../registry.ts'
import { inSlices, yieldToEventLoop } from '../../scheduling/slices.ts'
import { appendAttestation } from '../attestations/issuing.ts'
import { mirroredFrom, missingKeyEntries } from './keys.ts'
import { delegateHere, type Following, issuerObstacle, obstacleTo, type Placement } from './placement.ts'
import { afterPage, type Outcome } from './progress.ts'
import { failUnknownSource, feedKey, feedRecords, followingsOf, NEW_FEED, sourceRecords } from './records.ts'

type Offered = MirroredPage['credentials'][number]
type Revocation = MirroredPage['revocations'][number]
type Read = Offered & { claim: Claim }

const SLICE = 10_000

function needsOf({ claim, self_claimed, at }: Read): Placement {
  const { delegate_id, skill, claim_type, model_version, weights_fingerprint } = claim
  return { delegate_id, skill, claim_type, model_version, weights_fingerprint, self_claimed, at }
}

class PageMirror {
  readonly outcome: Outcome = { unplaced: [], refused: [], hasNewKey: false }
  readonly revocations: Revocation[]
  readonly #following: Following

  constructor(following: Following, page: MirroredPage) {
    this.#following = following
    this.revocations = [...page.revocations]
  }

  /** The credentials that are new here, can be placed, and were signed by the issuer. */
  async verify(call: Call, offered: Offered[]): Promise<Read[]> {
    const { state, checkSignature, time } = call.registry
    const { issuer } = this.#following
    const party = requireIssuer(state, issuer)
    const verifyOne = async (item: Offered): Promise<Read[]> => {
      const credential = readCredential(item.jws)
      const { claim, issuer: named } = credential
      const { jws, did } = item
      const read = { ...item, claim }
      if (!this.#isDue(state, read, time)) return []
      const key = party.keys.find((held) => held.did === did)
      if (!key) fail('UNKNOWN_KEY', `its key, ${did}, is not a key of ${quote(issuer)} here`)
      if (!namesSigner({ issuer: named }, { issuer, did }, true) || !(await checkSignature(jws, key.jwk)))
        fail('BAD_SIGNATURE', `it was not signed by ${did}`)
      // Its source may not have heard what its issuer's own list says.
      const own = await checkHeldLists(call, credential, { issuer: party, key })
      if (own?.result === 'failed' && own.error.code === 'CREDENTIAL_REVOKED')
        read.revoked ??= { log_index: item.log_index, at: item.at }
      return [read]
    }
    const signed = await Promise.all(offered.map((item) => verifyOne(item).catch((error) => this.#refuse(item, error))))
    const sound: Read[] = []
    for (const item of signed.flat()) {
      try {
        // Results may take long to unpack, and other requests must run meanwhile.
        if (item.task_results !== undefined)
          await yieldToEventLoop().then(() => openResults(item.task_results, item.claim))
        sound.push(item)
      } catch (error) {
        this.#refuse(item, error)
      }
    }
    return sound
  }

  enter(transaction: Transaction, item: Read): void {
    const { state, at } = transaction
    if (!this.#isDue(state, item, at)) return
    const { origin, issuer } = this.#following
    const { jws, did, claim } = item
    const alias = { origin, name: claim.delegate_id, id: delegateHere(this.#following, claim) }
    const body = attestationBody(state, { jws, claim: { ...claim, delegate_id: alias.id } }, { issuer, did })
    body.mirrored_from = mirroredFrom(this.#following, item)
    if (item.revoked) body.revoked = true
    if (alias.name !== alias.id) {
      body.signed_delegate_id = alias.name
      if (!hasAlias(state, alias)) transaction.append({ kind: 'alias', ...alias })
    }
    try {
      appendAttestation(transaction, body, item.task_results)
    } catch (error) {
      this.#refuse(item, error)
    }
  }

  revoke(transaction: Transaction, revocation: Revocation): void {
    const attestation = findAttestation(transaction.state, revocation.attestation_id)
    // One that is not here yet will come with its revocation.
    if (attestation?.issuer !== this.#following.issuer || attestation.revoked !== undefined) return
    const { id, issuer, delegate_id, skill } = attestation
    const mirrored_from = mirroredFrom(this.#following, revocation)
    transaction.append(
      { kind: 'revocation', attestation_id: id, issuer, delegate_id, skill, mirrored_from },
      { reason: `revoked at ${mirrored_from.origin}, in entry ${mirrored_from.log_index}` },
    )
  }

  /** Whether the credential is still to be logged, and can be. If not, this notes what is left to do. */
  #isDue(state: State, item: Read, now: number): boolean {
    const { claim, jws, revoked, log_index } = item
    const known = findAttestation(state, claim.id)
    if (known && revoked) this.revocations.push({ ...revoked, attestation_id: claim.id })
    if (known?.seal === sealOf(jws)) return false
    const needs = needsOf(item)
    if (!obstacleTo(state, this.#following, needs, now)) return true
    if (!revoked) this.outcome.unplaced.push({ log_index, needs })
    return false
  }

  #refuse({ log_index }: Offered, error: unknown): [] {
    if (!(error instanceof LdpError)) throw error
    this.outcome.refused.push({ log_index, message: error.message })
    return []
  }
}

/** A source names only the place of a revoked credential whose delegate it no longer shows. */
function* identify(state: State, following: Following, page: MirroredPage, at: number): Generator<void, Revocation[]> {
  const withheld = new Map(page.withheld_revocations.map((one) => [one.attestation_index, one.log_index]))
  const found: Revocation[] = []
  let read = 0
  for (const skill of withheld.size > 0 ? state.skills.keys : []) {
    for (const { id, mirrored } of state.attestations(skill).values) {
      const log_index = mirrored?.origin === following.origin ? withheld.get(mirrored.log_index) : undefined
      if (log_index !== undefined) found.push({ attestation_id: id, log_index, at })
      if (++read % SLICE === 0) yield
    }
  }
  return found
}

async function requireFollowing(registry: Registry, { log_key, issuer }: MirroredPage): Promise<Following> {
  const source = (await sourceRecords(registry).get(log_key)) ?? failUnknownSource()
  if (source.conflict) fail('CONFLICT', `this source is no longer followed, after a ${source.conflict.kind}`)
  const following = followingsOf(source).find(({ name }) => name === issuer)
  if (following && !issuerObstacle(registry.state, following)) return following
  return fail('FORBIDDEN', `${quote(issuer)} is not mapped to an issuer that can be followed here`)
}

export const mirror: Handler<'mirror'> = async ({ registry, caller }, page) => {
  const { state } = registry
  const following = await requireFollowing(registry, page)
  const [records, key] = [feedRecords(registry), feedKey(following)]
  const { position } = (await records.get(key)) ?? NEW_FEED
  if (!isSameJson(position, page.asked)) return { logged: 0, position }

  // There may be two writes, and each is safe to repeat, so they go without the request's idempotency key.
  const writer = new Call(registry, caller)
  const mirrored = new PageMirror(following, page)
  let logged = 0
  // Compromises come first, so that what they void never counts.
  if (missingKeyEntries(state, following, page.keys).length > 0) {
    logged += await writer.write((transaction) => {
      for (const entry of missingKeyEntries(transaction.state, following, page.keys)) transaction.append(entry)
      return transaction.staged.length
    })
    mirrored.outcome.hasNewKey = true
  }
  const credentials = await mirrored.verify(writer, page.credentials)
  mirrored.revocations.push(...(await inSlices(identify(state, following, page, registry.time))))
  const weight = credentials.length + mirrored.revocations.length
  if (weight > 0) {
    const apply = (transaction: Transaction): number => {
      for (const credential of credentials) mirrored.enter(transaction, credential)
      for (const revocation of mirrored.revocations) mirrored.revoke(transaction, revocation)
      return transaction.staged.length
    }
    logged += await writer.write(apply, { weight })
  }
  const saved = await records.update(key, (record = NEW_FEED) =>
    afterPage(record, page, mirrored.outcome, registry.time),
  )
  return { logged, position: (saved ?? NEW_FEED).position }
}
