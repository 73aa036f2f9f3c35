// The QualityAttestation credential: writing one, and reading one into a claim.
import { z } from 'zod'
import { fail, within } from '../protocol/errors.ts'
import { LIMITS } from '../protocol/limits.ts'
import { parse } from '../protocol/parse.ts'
import { type Claim, ObservationSummary, Subject } from '../protocol/stored/claims.ts'
import { toInstant, toTime } from '../protocol/values.ts'
import {
  BASE_CONTEXT,
  CREDENTIAL_TYP,
  checkContexts,
  checkJwtClaims,
  checkKid,
  checkMediaTypes,
  Envelope,
  refuse,
  Typed,
  toList,
  UNDEFINED_TERMS_CONTEXT,
  URL_FORM,
} from './data-model.ts'
import { type JwsHeader, parseJws, signJws } from './jws.ts'
import type { Signer } from './keys.ts'
import { statusEntry } from './status-list.ts'

const TYPES = ['VerifiableCredential', 'QualityAttestation']
const SUMMARY_TYPE = 'ObservationSummary'

// An issuer may add terms of its own, and logs hold credentials from before these three had a meaning. So one of these
// names with any other kind of value is passed over, like an unknown one.
const { task_set, results_digest, results_published } = Subject.shape
const Attestation = Envelope.extend({
  credentialSubject: Subject.extend({
    task_set: task_set.catch(undefined),
    results_digest: results_digest.catch(undefined),
    results_published: results_published.catch(undefined),
  }),
})
const GivenEvidence = z.object({ evidence: z.array(Typed) })

/** Times are milliseconds since 1970. */
export interface AttestationInput {
  subject: Subject
  id: string
  issuedAt: number
  validFrom: number
  validUntil?: number
  status?: { list: string; index: number }
  /** Objects, URLs or descriptions. */
  evidence?: object | string | (object | string)[]
  observed?: ObservationSummary
}

export interface Credential {
  jws: string
  header: JwsHeader
  payload: Record<string, unknown>
  issuer: string
  kid?: string
  claim: Claim
  /** `iat` and `nbf`, in milliseconds. */
  issuedAt?: number
  notBefore?: number
  /** `credentialStatus`, as it was written. */
  status?: unknown
}

const isSummary = (item: z.infer<typeof Typed>): boolean => toList(item.type).includes(SUMMARY_TYPE)

export function signAttestation(signer: Signer, input: AttestationInput): string {
  const { subject, validFrom, validUntil, status, observed } = input
  checkClaim(subject, validFrom, validUntil)
  const evidence = input.evidence ? typedEvidence(toList(input.evidence)) : []
  if (observed) evidence.push({ type: SUMMARY_TYPE, ...observed })
  const jws = signJws(signer, CREDENTIAL_TYP, {
    '@context': [BASE_CONTEXT, UNDEFINED_TERMS_CONTEXT],
    type: TYPES,
    id: input.id,
    issuer: signer.did,
    validFrom: toTime(validFrom),
    validUntil: validUntil === undefined ? undefined : toTime(validUntil),
    credentialSubject: subject,
    credentialStatus: status && statusEntry(status.list, status.index),
    evidence: evidence.length > 0 ? evidence : undefined,
    iss: signer.did,
    iat: Math.floor(input.issuedAt / 1000),
    // JWT libraries check only this. It is rounded up, so that the claim still ends at validUntil.
    exp: validUntil === undefined ? undefined : Envelope.shape.exp.safeParse(Math.ceil(validUntil / 1000)).data,
  })
  // Evidence may have any shape, so the credential is read back: one that cannot be read would fail every audit.
  if (evidence.length > 0) within('evidence', () => readCredential(jws))
  return jws
}

function asObject(item: object | string): { type?: unknown; id?: string; description?: string } {
  if (typeof item !== 'string') return item
  return URL_FORM.test(item) ? { id: item } : { description: item }
}

function typedEvidence(items: (object | string)[]): object[] {
  const typed = items.map(asObject).map((item) => ({ ...item, type: item.type ?? 'Evidence' }))
  const { evidence } = parse(GivenEvidence, { evidence: typed }, 'evidence')
  // Otherwise a stated score could pass for one that the registry computed.
  if (evidence.some(isSummary)) {
    fail('INVALID_REQUEST', `evidence: the type ${SUMMARY_TYPE} is kept for attestations made from_observations`)
  }
  return evidence
}

/** Checks the form of a credential. Its signature, its issuer's standing and the time are the caller's to check. */
export function readCredential(jws: string): Credential {
  const { header, payload: json } = parseJws(jws)
  checkMediaTypes(header)
  const payload = json as Record<string, unknown>
  const single = withOneSubject(payload)
  const credential = parse(Attestation, single, 'the credential', 'INVALID_CREDENTIAL')
  const issuer = typeof credential.issuer === 'string' ? credential.issuer : credential.issuer.id
  checkContexts(credential['@context'])
  for (const type of TYPES) if (!toList(credential.type).includes(type)) refuse(`type must include "${type}"`)
  checkJwtClaims(credential, issuer, (single.credentialSubject as { id?: unknown }).id)
  checkKid(header, issuer)
  return {
    jws,
    header,
    payload,
    issuer,
    kid: header.kid,
    claim: claimOf(credential),
    issuedAt: toMilliseconds(credential.iat),
    notBefore: toMilliseconds(credential.nbf),
    status: payload.credentialStatus,
  }
}

function withOneSubject(payload: Record<string, unknown>): Record<string, unknown> {
  const subjects = payload?.credentialSubject
  if (!Array.isArray(subjects)) return payload
  if (subjects.length !== 1) refuse(`credentialSubject holds ${subjects.length} subjects: sign one credential for each`)
  return { ...payload, credentialSubject: subjects[0] }
}

const toMilliseconds = (seconds: number | undefined): number | undefined =>
  seconds === undefined ? undefined : Math.floor(seconds * 1000)

function claimOf(credential: z.infer<typeof Attestation>): Claim {
  const validFrom = toInstant(credential.validFrom)
  const validUntil = credential.validUntil === undefined ? undefined : toInstant(credential.validUntil)
  checkClaim(credential.credentialSubject, validFrom, validUntil)
  // The parsed subject is a fresh object. Copying it instead would slow batches of credentials by about 2%.
  const claim: Claim = Object.assign(credential.credentialSubject, { id: credential.id, valid_from: validFrom })
  const end = Math.min(validUntil ?? Infinity, toMilliseconds(credential.exp) ?? Infinity)
  if (end !== Infinity) claim.valid_until = end
  const [summary, another] = credential.evidence?.filter(isSummary) ?? []
  if (another) refuse(`evidence holds more than one ${SUMMARY_TYPE}`)
  if (summary) {
    claim.observed = within('evidence', () => parse(ObservationSummary, summary, SUMMARY_TYPE, 'INVALID_CREDENTIAL'))
  }
  return claim
}

function checkClaim(subject: Subject, validFrom: number, validUntil: number | undefined): void {
  if (subject.claim_type === 'externally_benchmarked' && subject.benchmark === undefined) {
    refuse('credentialSubject.benchmark is required when claim_type is externally_benchmarked')
  }
  if (subject.results_digest !== undefined && subject.task_set === undefined) {
    refuse('credentialSubject.task_set is required with results_digest')
  }
  if (validUntil !== undefined && validUntil < validFrom) {
    refuse(`validUntil (${toTime(validUntil)}) must not be before validFrom (${toTime(validFrom)})`)
  }
}

export function checkTimes(credential: Pick<Credential, 'claim' | 'issuedAt' | 'notBefore'>, now: number): void {
  const { claim, issuedAt, notBefore } = credential
  checkStarted('validFrom', claim.valid_from, now)
  checkStarted('iat', issuedAt, now)
  checkStarted('nbf', notBefore, now)
  if (claim.valid_until !== undefined && claim.valid_until <= now) {
    fail('CREDENTIAL_EXPIRED', `the credential expired at ${toTime(claim.valid_until)}`)
  }
}

function checkStarted(name: string, start: number | undefined, now: number): void {
  if (start === undefined || start <= now + LIMITS.clockSkewMs) return
  fail(
    'CREDENTIAL_NOT_YET_VALID',
    `${name} is ${toTime(start)}, more than ${LIMITS.clockSkewMs / 60_000} minutes after ${toTime(now)}: check the signer's clock`,
  )
}
