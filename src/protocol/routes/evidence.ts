import { z } from 'zod'
import { ViolationCode } from '../contracts.ts'
import { ERROR_CATEGORIES, SEVERITIES } from '../errors.ts'
import { ErrorReport, Provenance } from '../ldp/documents.ts'
import { LIMITS } from '../limits.ts'
import { MirrorView } from '../mirror-view.ts'
import { Runs } from '../rankings.ts'
import { Subject } from '../stored/claims.ts'
import { Attempt, usage } from '../stored/entries.ts'
import { Digest, TASK_RESULT_LIMITS, TaskResult } from '../stored/task-results.ts'
import { Amount, AttestedClaimType, ClaimType, Count, Id, LogIndex, SampleSize, Score, Text, Time } from '../values.ts'
import { ReplyView } from './replies.ts'
import { EVERYONE, Notes, nextCursor, paging, type Routes, Written } from './route.ts'

export const ErrorBody = z.object({
  code: z.string(),
  category: z.enum(ERROR_CATEGORIES),
  message: z.string(),
  severity: z.enum(SEVERITIES),
  retryable: z.boolean(),
  item: z.object({ position: Count, reason: z.string() }).optional().describe('The item of a batch that was refused'),
})

const ResponseId = Id.max(200)

export const Observation = z.strictObject({
  task_id: Id,
  delegate_id: Id,
  skill: Id,
  score: Score.optional().describe(
    'With no score, success or error, the call is ungraded until a later report scores it',
  ),
  success: z.boolean().optional(),
  error: z
    .union([ErrorReport, z.string()], 'must be an LdpError or text')
    .optional()
    .describe('A failure, unless its category is transport or its code tells of overload, as RATE_LIMITED does'),
  model_version: Id.optional(),
  ...usage,
  provenance: Provenance.optional(),
  parent_task_id: Id.optional(),
  decision_id: Id.optional(),
  response_id: ResponseId.optional().describe(
    "The provider's id for the answer, by which an OpenTelemetry evaluation can name it",
  ),
  attempt: Attempt.optional().describe('2 or more if other delegates had already failed this task'),
  contract_id: Id.optional().describe("A registered contract; by default, the decision's"),
  violations: z.array(ViolationCode).max(100).optional().describe("What the reporter's own checks found"),
  revision: z
    .int()
    .min(1)
    .optional()
    .describe(
      'For a file that may be sent again: 1 in its first row for the task, 2 in the next that differs, and so on',
    ),
  observed_at: Time.optional().describe('When the result arrived; by default, when the task was first reported'),
})
export type Observation = z.infer<typeof Observation>

const ObservationCounts = z.object({
  broke_contract: Count,
  violations: z.array(ViolationCode).describe('How they broke it'),
  assumed_late: Count.describe('How many missed a deadline and gave no observed_at'),
  ungraded: Count,
  fallbacks: Count,
  undeclared: Count.describe("How many name a model version that the delegate's card has not"),
})
export type ObservationCounts = z.infer<typeof ObservationCounts>

export const LateScore = z.strictObject({
  task_id: Id,
  score: Score,
  name: Id.optional().describe('What it measures. With no name, it takes the place of the score in the report'),
})
export type LateScore = z.infer<typeof LateScore>

export const ATTESTATION_STATUSES = [
  'counts',
  'superseded',
  'other_model',
  'expired',
  'revoked',
  'key_compromised',
  'issuer_inactive',
  'not_accredited',
] as const

export const AttestationView = Subject.extend({
  id: Id,
  issuer: Id,
  did: Id,
  status: z.enum(ATTESTATION_STATUSES),
  superseded_by: Id.optional(),
  self_claimed: z.boolean().describe("The issuer has the delegate's owner, so this weighs nothing for other owners"),
  valid_from: Time,
  valid_until: Time.optional(),
  logged_at: Time,
  log_index: LogIndex,
  revocation_index: LogIndex.optional(),
  mirrored_from: MirrorView.optional(),
  runs: Runs,
  results_readable: z.boolean().describe('It was made with per-task results, which the caller may read'),
  may_reply: z.boolean().describe('The caller may reply to it, and it can take another reply'),
  replies: z.array(ReplyView).optional().describe("From the delegate's owner, oldest first"),
  jws: z.string(),
})
export type AttestationView = z.infer<typeof AttestationView>

const CheckResult = z.enum(['passed', 'failed', 'not_checked'])

const Entered = Written.extend({
  id: Id,
  self_claimed: Count,
  superseded_by: Id.optional(),
  status_list: CheckResult.optional().describe('The check of its own status list, if it names one from elsewhere'),
  notes: Notes,
})
export type Entered = z.infer<typeof Entered>

export const Verification = z.object({
  valid: z.boolean(),
  error: ErrorBody.optional(),
  kind: z.enum(['attestation', 'receipt']).optional(),
  checks: z.array(z.object({ check: z.string(), result: CheckResult })),
  id: Id.optional(),
  issuer: Id.optional(),
  key_status: z.enum(['current', 'retired', 'compromised']).optional(),
  claim_type: ClaimType.optional().describe('The tier that the registry gives it'),
  status: z.enum([...ATTESTATION_STATUSES, 'not_logged']).optional(),
  superseded_by: Id.optional(),
  log_index: LogIndex.optional(),
  status_signers: z
    .array(Id)
    .optional()
    .describe('If it names a status list from elsewhere: the keys that may sign that'),
  revocation: z
    .object({ log_index: LogIndex, at: Time, by: z.string().optional(), reason: Text.optional() })
    .optional()
    .describe(
      "`by` and `reason` are for callers that may read the entry. If it was mirrored, `by` is the source's origin",
    ),
  mirrored_from: MirrorView.optional(),
  payload: z.record(z.string(), z.unknown()).optional(),
  as_of: Time,
  log_size: Count,
  notes: Notes,
})
export type Verification = z.infer<typeof Verification>

const Jws = z.string().trim().min(1)
const EvidenceItem = z.union([z.record(z.string(), z.unknown()), z.string()], 'must be an object, a URL or text')
export const PackedResults = z
  .string()
  .max(TASK_RESULT_LIMITS.packedLength)
  .describe('Per-task results, packed as the log format specifies')
const ISSUERS = ['admin', 'issuer'] as const

export const evidenceRoutes = {
  observe: {
    method: 'POST',
    path: '/v1/observations',
    summary: 'Report how tasks went, all or nothing. Each gives a `score`, `success` or `error`, or is ungraded',
    roles: ['admin', 'router', 'delegate'],
    input: z.strictObject({ observations: z.array(Observation).min(1).max(LIMITS.batchItems) }),
    reply: z.object({
      accepted: Count.describe('New reports, corrections included'),
      duplicates: Count,
      replaced: Count.describe('How many of those accepted correct an earlier report'),
      self_claimed: Count,
      log_index: LogIndex.describe("The entry of the batch's last report"),
      counts: ObservationCounts.describe('The figures behind the notes, for a caller that adds up several batches'),
      notes: Notes,
    }),
  },
  score: {
    method: 'POST',
    path: '/v1/scores',
    summary: "Score tasks after the fact, all or nothing: one, or `scores`. A task's score is the mean of its names",
    roles: ['admin', 'router', 'delegate'],
    input: LateScore.partial().extend({ scores: z.array(LateScore).min(1).max(LIMITS.batchItems).optional() }),
    reply: z.object({
      accepted: Count,
      duplicates: Count,
      waiting: Count.describe('How many of the scores take effect only when their call is reported'),
      log_index: LogIndex.describe("The entry of the batch's last score"),
      notes: Notes,
    }),
  },
  attest: {
    method: 'POST',
    path: '/v1/attestations',
    summary: "Sign a quality claim with an issuer's hosted key: a stated score, or one computed from observations",
    roles: ISSUERS,
    input: z.strictObject({
      issuer: Id.optional().describe('For an admin: the hosted issuer to sign for'),
      delegate_id: Id,
      skill: Id,
      claim_type: AttestedClaimType,
      quality_score: Score.optional(),
      sample_size: SampleSize.optional(),
      from_observations: z
        .strictObject({ since: Time.optional(), include_self_reported: z.boolean().optional() })
        .optional(),
      benchmark: Id.optional(),
      model_version: Id.optional(),
      latency_p50_ms: Amount.optional(),
      cost_per_call_usd: Amount.optional(),
      task_results: z
        .union([z.array(TaskResult).min(1).max(TASK_RESULT_LIMITS.tasks), PackedResults])
        .optional()
        .describe(
          'Kept with the attestation. They give quality_score, sample_size and task_set, if those are left out',
        ),
      task_set: Digest.optional().describe('The digest of the tasks that were set'),
      publish_results: z.boolean().optional().describe('Let whoever reads the attestation read its task_results'),
      evidence: z
        .union([z.array(EvidenceItem).max(32), EvidenceItem], 'must be an object, a URL or text, or a list of up to 32')
        .optional()
        .describe('Signed into the credential, and so never erasable'),
      valid_from: Time.optional(),
      valid_until: Time.optional(),
    }),
    reply: Entered.extend({ jws: z.string(), quality_score: Score, sample_size: SampleSize }),
    status: 201,
  },
  submit: {
    method: 'POST',
    path: '/v1/credentials',
    summary:
      'Log credentials that an enrolled issuer signed elsewhere: one as `jws`, or a batch with a result for each',
    roles: ISSUERS,
    input: z.strictObject({
      jws: Jws.optional(),
      task_results: PackedResults.optional(),
      credentials: z
        .array(
          z.union([Jws, z.strictObject({ jws: Jws, task_results: PackedResults.optional() })], 'must be a compact JWS'),
        )
        .min(1)
        .max(LIMITS.batchItems)
        .optional(),
    }),
    reply: z.union([
      Entered,
      z.object({
        accepted: Count,
        refused: Count,
        self_claimed: Count,
        results: z.array(
          z.union([Entered.extend({ status: z.int() }), z.object({ status: z.int(), error: ErrorBody })]),
        ),
      }),
    ]),
    status: 201,
  },
  revoke: {
    method: 'POST',
    path: '/v1/attestations/{id}/revocation',
    summary: 'Revoke an attestation, for good',
    roles: ISSUERS,
    input: z.strictObject({ id: Id, reason: Text.min(1) }),
    reply: Written.extend({ id: Id, now_counts: Id.nullable().describe('The attestation that counts in its place') }),
  },
  getAttestation: {
    method: 'GET',
    path: '/v1/attestations/{id}',
    summary: 'One attestation, and whether it counts',
    roles: EVERYONE,
    input: z.strictObject({ id: Id }),
    reply: AttestationView,
  },
  listAttestations: {
    method: 'GET',
    path: '/v1/attestations',
    summary: 'Attestations, oldest first. A delegate sees its own',
    roles: EVERYONE,
    input: z.strictObject({
      delegate_id: Id.optional(),
      issuer: Id.optional(),
      skill: Id.optional(),
      benchmark: Id.optional(),
      status: z.enum(ATTESTATION_STATUSES).optional(),
      ...paging,
    }),
    reply: z.object({ attestations: z.array(AttestationView), ...nextCursor }),
  },
  verify: {
    method: 'POST',
    path: '/v1/verifications',
    summary: 'Check a credential or a receipt against the log, now or as of an earlier time',
    roles: EVERYONE,
    input: z.strictObject({ jws: Jws, as_of: Time.optional(), log_size: Count.optional() }),
    reply: Verification,
  },
} as const satisfies Routes
