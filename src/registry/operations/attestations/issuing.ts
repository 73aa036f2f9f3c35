// How attestations enter: signed here with a hosted key, or signed elsewhere and submitted.

import { type Credential, checkTimes, readCredential, signAttestation } from '../../../credentials/attestation.ts'
import type { StatusFinding } from '../../../credentials/status-check.ts'
import { STATUS_LIST_SIZE } from '../../../credentials/status-list.ts'
import { openResults } from '../../../credentials/task-results.ts'
import { fail, LdpError, quote } from '../../../protocol/errors.ts'
import type { Entered } from '../../../protocol/routes/evidence.ts'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import type { Claim, Subject } from '../../../protocol/stored/claims.ts'
import type { EntryBody } from '../../../protocol/stored/entries.ts'
import { digestOf } from '../../../protocol/stored/task-results.ts'
import { supersededNote } from '../../../protocol/text/notes.ts'
import { optionalInstant } from '../../../protocol/values.ts'
import { requireActingFor } from '../../../state/admit.ts'
import { findAttestation, isSelfClaimed, sealOf, statusOf } from '../../../state/attestations/attestations.ts'
import { attestationBody, findSigning, type Signing } from '../../../state/attestations/signers.ts'
import { currentModel, fingerprintOf } from '../../../state/parties/models.ts'
import { currentKey, requireDelegate, requireIssuer, requireParty } from '../../../state/parties/parties.ts'
import type { Attestation } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { forbid, mayKnowSources, reportableDelegate } from '../../access/access.ts'
import { requireRoomForAttestation } from '../../access/quotas.ts'
import type { Call, Handlers } from '../../call.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { checkHeldLists, withFinding } from '../../outside-lists/checks.ts'
import type { Registry } from '../../registry.ts'
import { yieldToEventLoop } from '../../scheduling/slices.ts'
import { type Figures, figuresFor } from './figures.ts'
import { statusListUrl } from './status-lists.ts'

/** The answer for a logged attestation, which says so if it is self-claimed. */
function entered(state: State, id: string, time: number): Entered {
  const attestation = findAttestation(state, id) as Attestation
  const selfClaimed = isSelfClaimed(state, attestation)
  const { status, superseded_by } = statusOf(state, attestation, time)
  const notes = []
  if (selfClaimed)
    notes.push("The issuer has the delegate's owner, so this is self_claimed and weighs nothing for other owners.")
  if (status === 'superseded') notes.push(supersededNote(superseded_by))
  else if (status === 'other_model')
    notes.push(
      "This is about a model other than the one on the delegate's card, and counts only when the card names it.",
    )
  else if (status !== 'counts') notes.push(`This does not count: ${status.replace('_', ' ')}.`)
  const delegate = requireDelegate(state, attestation.delegate_id)
  if (delegate.status !== 'active')
    notes.push(`${delegate.id} is ${delegate.status}, so this is in no ranking until an admin reinstates it.`)
  return { id, log_index: attestation.log_index, self_claimed: Number(selfClaimed), superseded_by, notes }
}

export function appendAttestation(
  transaction: Transaction,
  body: EntryBody<'attestation'>,
  task_results: string | undefined,
): void {
  const { state, by, at } = transaction
  reportableDelegate(state, requireParty(state, by), body.delegate_id, at)
  requireRoomForAttestation(state, body)
  transaction.append(body, task_results === undefined ? undefined : { task_results })
}

function issue(
  transaction: Transaction,
  registry: Registry,
  issuerId: string,
  request: Input<'attest'>,
  figures: Figures,
): Reply<'attest'> {
  const { state, at } = transaction
  const { did, key_id } = currentKey(requireIssuer(state, issuerId))
  if (key_id === undefined) {
    fail(
      'INVALID_REQUEST',
      `${quote(issuerId)} keeps its own key: sign the credential with it, and send it to POST /v1/credentials`,
    )
  }
  const delegate = requireDelegate(state, request.delegate_id)
  const { skill, claim_type, benchmark, latency_p50_ms, cost_per_call_usd, evidence } = request
  const { quality_score, sample_size, observed, model_version = currentModel(delegate).version } = figures
  const { task_set, task_results } = figures
  const weights_fingerprint = figures.weights_fingerprint ?? fingerprintOf(delegate, model_version)
  const subject: Subject = {
    delegate_id: delegate.id,
    model_version,
    weights_fingerprint,
    skill,
    claim_type,
    benchmark,
    quality_score,
    sample_size,
    latency_p50_ms,
    cost_per_call_usd,
    task_set,
    results_digest: task_results && digestOf(task_results),
    results_published: request.publish_results || undefined,
  }
  const id = `urn:uuid:${crypto.randomUUID()}`
  const valid_from = optionalInstant(request.valid_from) ?? at
  const claim: Claim = Object.assign(
    { id, valid_from, valid_until: optionalInstant(request.valid_until), observed },
    subject,
  )
  if (claim.valid_until !== undefined && claim.valid_until <= at)
    fail('CREDENTIAL_EXPIRED', `valid_until: ${request.valid_until} has passed: give a later one, or leave it out`)
  checkTimes({ claim }, at)

  const status_index = state.settings.status_indexes
  const jws = signAttestation(registry.keyring.issuer(key_id), {
    subject,
    id,
    issuedAt: at,
    validFrom: claim.valid_from,
    validUntil: claim.valid_until,
    status: {
      list: statusListUrl(registry, Math.floor(status_index / STATUS_LIST_SIZE), did),
      index: status_index % STATUS_LIST_SIZE,
    },
    evidence,
    observed,
  })
  const body = attestationBody(state, { jws, claim }, { issuer: issuerId, did })
  body.status_index = status_index
  appendAttestation(transaction, body, task_results)
  return Object.assign(entered(state, id, at), { jws, quality_score, sample_size })
}

interface Verified extends Signing {
  credential: Pick<Credential, 'jws' | 'claim' | 'issuedAt' | 'notBefore'>
  task_results: string | undefined
  finding: StatusFinding | undefined
}

async function verified(call: Call, jws: string, task_results?: string): Promise<Verified> {
  const { registry, caller } = call
  // The header and payload are dropped, since thousands may be waiting and the garbage collector copies what they hold.
  const { issuer: named, kid, claim, issuedAt, notBefore, status } = readCredential(jws)
  const credential = { jws, issuer: named, kid, claim, issuedAt, notBefore }
  const { issuer, key } = await findSigning(registry.state, credential, registry.checkSignature)
  requireActingFor(caller, issuer.id)
  const finding = status ? await checkHeldLists(call, { jws, claim, status }, { issuer, key }) : undefined
  return { credential, issuer, key, task_results, finding }
}

function checkResults({ credential, task_results }: Verified): void {
  if (task_results !== undefined) openResults(task_results, credential.claim)
}

/** One at a time, since a batch's results may take seconds to unpack, and other requests must run meanwhile. */
async function checkEachResults(checked: PromiseSettledResult<Verified>[]): Promise<void> {
  for (const [place, item] of checked.entries()) {
    if (item.status === 'rejected' || item.value.task_results === undefined) continue
    await yieldToEventLoop()
    try {
      checkResults(item.value)
    } catch (reason) {
      checked[place] = { status: 'rejected', reason }
    }
  }
}

function enter(transaction: Transaction, { credential, issuer, key, task_results, finding }: Verified): Entered {
  const { state, at } = transaction
  const { id } = credential.claim
  // Sending the same bytes again gets the first answer, and revives nothing.
  if (findAttestation(state, id)?.seal !== sealOf(credential.jws)) {
    checkTimes(credential, at)
    if (finding?.result === 'failed') throw finding.error
    appendAttestation(
      transaction,
      attestationBody(state, credential, { issuer: issuer.id, did: key.did }),
      task_results,
    )
  }
  return withFinding(entered(state, id, at), finding)
}

type BatchReply = Extract<Reply<'submit'>, { results: unknown }>

function refusal(error: unknown): BatchReply['results'][number] {
  if (!(error instanceof LdpError)) throw error
  return { status: error.status, error: error.toJSON() }
}

function enterEach(transaction: Transaction, checked: PromiseSettledResult<Verified>[]): BatchReply {
  const results = checked.map((item) => {
    if (item.status === 'rejected') return refusal(item.reason)
    try {
      return Object.assign(enter(transaction, item.value), { status: 201 })
    } catch (error) {
      return refusal(error)
    }
  })
  const accepted = results.filter((result) => 'id' in result)
  const self_claimed = accepted.reduce((sum, result) => sum + result.self_claimed, 0)
  return { accepted: accepted.length, refused: results.length - accepted.length, self_claimed, results }
}

/** Reads what a claim needs from the log, and returns the write that signs it. */
export async function prepareIssue(
  { registry, caller }: Call,
  request: Input<'attest'>,
): Promise<(transaction: Transaction) => Reply<'attest'>> {
  const issuer =
    request.issuer ??
    (caller.role === 'issuer'
      ? caller.id
      : fail('INVALID_REQUEST', 'issuer is required: an admin names the hosted issuer to sign for'))
  requireActingFor(caller, issuer)
  let figures: Figures
  try {
    reportableDelegate(registry.state, caller, request.delegate_id, registry.state.at)
    figures = await figuresFor(registry, request)
    if (!mayKnowSources(registry.state, caller, figures.observed))
      forbid(caller, "sum up another trust domain's observations: give a later since, or have an admin sign for it")
  } catch (error) {
    // The observations may have been voided since a first try, whose answer a retry is still owed.
    return () => {
      throw error
    }
  }
  return (transaction) => issue(transaction, registry, issuer, request, figures)
}

export const issuingHandlers = {
  attest: async (call, request) => call.write(await prepareIssue(call, request)),

  async submit(call, { jws, task_results, credentials }) {
    if (jws !== undefined && !credentials) {
      const one = await verified(call, jws, task_results)
      checkResults(one)
      return call.write((transaction) => enter(transaction, one))
    }
    if (jws !== undefined || !credentials) fail('INVALID_REQUEST', 'give either jws, or credentials for a batch')
    if (task_results !== undefined) fail('INVALID_REQUEST', 'in a batch, task_results go beside each jws')
    const checked = await Promise.allSettled(
      credentials.map((item) =>
        typeof item === 'string' ? verified(call, item) : verified(call, item.jws, item.task_results),
      ),
    )
    await checkEachResults(checked)
    return call.write((transaction) => enterEach(transaction, checked), { weight: credentials.length })
  },
} satisfies Partial<Handlers>
