// The log's entries. docs/log-format.md specifies them for other implementations, and `state/kinds/` says what each
// means. This folder holds stored formats: a request's schema may be derived from one of them, but never the reverse.
import { z } from 'zod'
import { ERROR_CATEGORIES } from '../errors.ts'
import { LIMITS } from '../limits.ts'
import {
  Amount,
  AttestedClaimType,
  Count,
  Id,
  Instant,
  LogIndex,
  Peers,
  Role,
  Score,
  VerificationStatus,
} from '../values.ts'
import { Claim, PublicJwk } from './claims.ts'
import { ContractTerms, ViolationCode } from './contracts.ts'
import { LoggedPolicy } from './policy.ts'
import { Expected, LoggedQuery } from './query.ts'

export const ENTRY_VERSION = 1
/** The first admin, enrolled by entry 1. */
export const FIRST_ADMIN = 'admin'

/** A party is `removed` when the import that created it is undone. */
export const PartyStatus = z.enum(['active', 'suspended', 'withdrawn', 'removed'])
export type PartyStatus = z.infer<typeof PartyStatus>

export const Skills = z.array(Id).max(LIMITS.skillsPerDelegate)

export const Accreditation = z.strictObject({
  claim_types: z.array(AttestedClaimType).max(2),
  skills: z.union([Skills, z.literal('*')], 'must be a list of skills, or "*" for any'),
})
export type Accreditation = z.infer<typeof Accreditation>

/** An issuer's key. With a `key_id` it is hosted: the registry derives it from its secret. */
export const SigningKey = z.strictObject({ did: Id, jwk: PublicJwk, key_id: Id.optional() })
export type SigningKey = z.infer<typeof SigningKey>

/** What ranking reads from an identity card. The whole card is the entry's annex. */
export const CardFacts = z.strictObject({
  model_version: Id,
  weights_fingerprint: Id.optional(),
  endpoint: z.string().optional(),
  /** The other trust domains that it accepts work from. */
  trusted_peers: z.array(Id).optional(),
  capabilities: z.array(z.strictObject({ name: Id, quality_score: Score.optional() })),
})
export type CardFacts = z.infer<typeof CardFacts>

/** How a call went, where that is not a grade. Only reports logged under rule 2 have one. */
export const Outcome = z.enum(['ungraded', 'failed', 'unavailable'])
export type Outcome = z.infer<typeof Outcome>

/** Which try at its task a call was, counting from 1. */
export const Attempt = z.int().min(1, 'must be 1 for a first try, and 2 or more after other delegates had failed')

/** A call's place in a cascade: the delegates that had answered its task in vain, and its decision's budget. */
export const Step = z.strictObject({
  after: z.array(Id),
  budget_usd: Amount.optional(),
  has_next: z.literal(true).optional(),
})
export type Step = z.infer<typeof Step>

/** One task's result as the fold counts it. An entry that takes a result back repeats it, so the fold looks nothing up. */
export const Result = z.strictObject({
  /** The task's first report, which fixes this result's order among the reporter's results. */
  first_index: LogIndex,
  /** The report that counts. */
  log_index: LogIndex,
  at: Instant,
  /** 0 where the call failed. With neither a score nor an outcome, it is a retryable error logged under rule 1. */
  score: Score.optional(),
  outcome: Outcome.optional(),
  /** Other delegates had already failed the task. */
  fallback: z.literal(true).optional(),
  step: Step.optional(),
  latency_ms: Amount.optional(),
  cost_usd: Amount.optional(),
  /** The delegator's input broke the contract, so the task says nothing of the delegate. */
  excused: z.literal(true).optional(),
})
export type Result = z.infer<typeof Result>

/** A voided result, with the one that counts again in its place: that of the task's latest report that is not void. */
export const Retracted = Result.extend({ restores: Result.optional() })
export type Retracted = z.infer<typeof Retracted>

/** A score with no name takes the place of the one that the call was reported with. */
export const NamedScore = z.strictObject({ name: Id.optional(), score: Score })
export type NamedScore = z.infer<typeof NamedScore>

/** Other names of a call, by which a score can find it: `span:TRACE-SPAN` or `response:ID`. */
const Aliases = z.array(Id).min(1)

const target = { delegate_id: Id, skill: Id, model_version: Id, weights_fingerprint: Id.optional() }
export type Target = z.infer<z.ZodObject<typeof target>>

/** What a call used, as its observation reports it. */
export const usage = {
  latency_ms: Amount.optional(),
  cost_usd: Amount.optional(),
  tokens_used: Count.optional(),
  memory_mb: Amount.optional(),
  compute_flops: z.number().min(0).optional(),
}

/** The entry of a followed log that this one repeats, and its time there. */
export const MirroredFrom = z.strictObject({ origin: Id, log_index: LogIndex, at: Instant })
export type MirroredFrom = z.infer<typeof MirroredFrom>

const mirrored = { mirrored_from: MirroredFrom.optional() }

const envelope = {
  v: z.literal(ENTRY_VERSION),
  at: Instant,
  /** The party whose key made the request. */
  by: Id,
  salt: z.string(),
  /** SHA-256 of the annex, which holds a salt of its own. */
  annex: z.string().optional(),
}

const entry = <K extends string, S extends z.ZodRawShape>(
  kind: K,
  shape: S,
): z.ZodObject<typeof envelope & { kind: z.ZodLiteral<K> } & S, z.core.$strict> =>
  z.strictObject({ ...envelope, kind: z.literal(kind), ...shape }) as never

export const Entry = z.discriminatedUnion('kind', [
  entry('genesis', { origin: z.string(), log_key: z.string(), policy: LoggedPolicy }),
  entry('enrolment', {
    id: Id,
    role: Role,
    owner: Id,
    trust_domain: Id,
    key_id: Id.optional(),
    lifetime_ms: Count.optional(),
    skills: Skills.optional(),
    accreditation: Accreditation.optional(),
    signing_key: SigningKey.optional(),
  }),
  entry('amendment', {
    id: Id,
    owner: Id.optional(),
    trust_domain: Id.optional(),
    skills: Skills.optional(),
    accreditation: Accreditation.optional(),
  }),
  /** The domains whose delegates this domain may use. Each delegate must also agree, on its card. */
  entry('peering', { trust_domain: Id, trusted_peers: Peers }),
  /** Its periods are lengths, counted from `at`, so that a clock correction moves their ends too. */
  entry('api_key', { id: Id, key_id: Id, lifetime_ms: Count.optional(), overlap_ms: Count.optional() }),
  /** The keys that later entries name come from the secret of `log_key`. */
  entry('succession', {
    log_key: z.string(),
    statement: z.string(),
    overlap_ms: Count,
    leaked_since: Instant.optional(),
    spent_key_id: Id.optional(),
  }),
  entry('status', { id: Id, status: PartyStatus }),
  entry('rotation', { id: Id, signing_key: SigningKey, ...mirrored }),
  entry('compromise', { id: Id, did: Id, since: Instant, ...mirrored }),
  /** A key that a followed issuer had before the one that it was enrolled with here. */
  entry('earlier_key', { id: Id, signing_key: SigningKey.omit({ key_id: true }), mirrored_from: MirroredFrom }),
  /** The issuer or delegate that is called `name` in the log `origin` is `id` here. */
  entry('alias', { origin: Id, name: Id, id: Id }),
  entry('card', { delegate_id: Id, card: CardFacts }),
  entry('observation', {
    ...target,
    task_id: Id,
    score: Score.optional(),
    error: z.strictObject({ code: Id, category: z.enum(ERROR_CATEGORIES), retryable: z.boolean() }).optional(),
    ...usage,
    observed_at: Instant.optional(),
    parent_task_id: Id.optional(),
    decision_id: Id.optional(),
    attempt: Attempt.optional(),
    contract_id: Id.optional(),
    /** Codes: those that the reporter states, and those that the registry finds in the reported usage. */
    reported_violations: z.array(ViolationCode).min(1).optional(),
    violations: z.array(ViolationCode).min(1).optional(),
    verification_status: VerificationStatus.optional(),
    hops: z
      .array(z.strictObject({ delegate_id: Id, model_version: Id.optional(), verification_status: VerificationStatus }))
      .optional(),
    outcome: Outcome.optional(),
    fallback: z.literal(true).optional(),
    step: Step.optional(),
    aliases: Aliases.optional(),
    /** From `score` entries. `score` is then the mean, and `reported_score` is what the report itself gave, if anything. */
    late_scores: z.array(NamedScore).min(1).optional(),
    reported_score: Score.optional(),
    /** A correction: the task's first report and its time, and the result that counted until now, if any did. */
    corrects: z.strictObject({ first_index: LogIndex, at: Instant }).optional(),
    replaces: Result.optional(),
  }),
  /** A late score, for a task or else for the calls that have an alias. It counts through the correction that repeats it. */
  entry('score', {
    task_id: Id.optional(),
    aliases: Aliases.optional(),
    ...NamedScore.shape,
    /** When it was given, if its sender says. */
    observed_at: Instant.optional(),
  }),
  entry('attestation', {
    ...target,
    issuer: Id,
    did: Id,
    claim: Claim.omit({ delegate_id: true, skill: true, model_version: true, weights_fingerprint: true }),
    status_index: Count.optional(),
    jws: z.string(),
    ...mirrored,
    /** The delegate that a mirrored credential names, where that is an alias of `delegate_id`. */
    signed_delegate_id: Id.optional(),
    /** It had been revoked when it was mirrored, and so never counts. */
    revoked: z.literal(true).optional(),
  }),
  entry('revocation', {
    attestation_id: Id,
    issuer: Id,
    delegate_id: Id,
    skill: Id,
    from_status_list: z.literal(true).optional(),
    ...mirrored,
  }),
  /** From the delegate's owner. Its text is the annex. */
  entry('reply', { attestation_id: Id, issuer: Id, delegate_id: Id, skill: Id }),
  /** Voids what `id` reported from `since` to `until`; `retraction` entries follow at once, and take each result back. */
  entry('voiding', { id: Id, since: Instant, until: Instant, count: Count }),
  entry('retraction', { ...target, id: Id, voiding: LogIndex, results: z.array(Retracted) }),
  entry('policy', { policy: LoggedPolicy }),
  entry('decision', {
    query: LoggedQuery,
    log_size: Count,
    policy_index: LogIndex,
    seed: z.string(),
    delegate_id: Id,
    fallbacks: z.array(Id),
    basis: z.string(),
    expected: Expected.optional(),
    exposure: Amount.optional(),
    /** When the exposure may be forgotten. It is stated here because the fold does not read the contract. */
    reserved_until: Instant.optional(),
  }),
  entry('contract', { id: Id, digest: z.string(), terms: ContractTerms }),
  entry('erasure', { erased_index: LogIndex }),
  /** The one kind that is dated before the entry before it. Those from `first_index` on are read at its time. */
  entry('clock_correction', { first_index: LogIndex }),
])

export type Entry = z.infer<typeof Entry>
export type EntryKind = Entry['kind']
export type EntryOf<K extends EntryKind> = Extract<Entry, { kind: K }>
/** An entry before the sequencer gives it its envelope. */
export type EntryBody<K extends EntryKind = EntryKind> = K extends EntryKind
  ? Omit<EntryOf<K>, keyof typeof envelope>
  : never

export const ENTRY_KINDS = Entry.options.map((option) => option.shape.kind.value) as [EntryKind, ...EntryKind[]]

/** A decision's id is its place in the log, so it needs no index of its own. */
export const decisionId = (index: number): string => `decision:${index}`

export function decisionIndex(id: string): number | undefined {
  const digits = /^decision:(0|[1-9]\d{0,14})$/.exec(id)?.[1]
  return digits === undefined ? undefined : Number(digits)
}
