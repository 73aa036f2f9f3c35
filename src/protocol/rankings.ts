// Rankings and decisions: what is asked, and what is answered.
import { z } from 'zod'
import { MirrorView } from './mirror-view.ts'
import { Expected, LoggedFilters, LoggedQuery } from './stored/query.ts'
import { Amount, ClaimType, Count, Id, LogIndex, Score, VerificationStatus } from './values.ts'

export const Filters = z.strictObject(LoggedFilters.shape)
export type Filters = z.infer<typeof Filters>
export type Strategy = NonNullable<Filters['strategy']>

export const DecisionQuery = z.strictObject(LoggedQuery.shape)
export type DecisionQuery = z.infer<typeof DecisionQuery>

/** A decision's query, with one of the strategies by which a ranking can be ordered. */
export type PickQuery = Omit<DecisionQuery, 'strategy'> & Filters

/** A cascade's candidates are in order of trust. */
export const asPickQuery = (query: DecisionQuery): PickQuery =>
  query.strategy === 'cascade' ? { ...query, strategy: 'quality' } : (query as PickQuery)

/** The share of wrong outputs that a cascade's check is taken to pass, unless the caller says. */
export const DEFAULT_MISS_RATE = 0.2

export const PlanFigures = z.object({ steps: z.array(Id).describe('The delegates, in order'), ...Expected.shape })
export type PlanFigures = z.infer<typeof PlanFigures>

export const Frontier = z.object({
  leader: PlanFigures.nullable().describe('The delegate that is expected to solve the most alone'),
  chosen: PlanFigures.nullable().describe('The plan that a decision would take, unless it were a trial'),
  plans: z.array(PlanFigures).describe('Those that no other beats on both success and cost, cheapest first'),
  singles: z.array(PlanFigures).describe('Each delegate from which plans were made, alone'),
})
export type Frontier = z.infer<typeof Frontier>

export const Flag = z.enum(['overclaims', 'degrading', 'unavailable', 'disputed', 'thin_evidence'])
export type Flag = z.infer<typeof Flag>

/** Why a source does not count at face value. docs/ranking.md explains each. */
export const Discount = z.enum([
  'same_owner',
  'peer',
  'shared_vote',
  'capped',
  'aged',
  'rescaled',
  'outlier',
  'outage_excused',
  'recent_results',
  'overruled',
  'counted_as_observations',
  'unshared_benchmark',
  'smaller_set',
  'ungraded',
])
export type Discount = z.infer<typeof Discount>

const weighing = {
  weight: Score.describe("Its share of the delegate's evidence"),
  counted_as: Score.describe("Its score on the ranking's scale, after any discount"),
  discounts: z.array(Discount),
}

export const Runs = z
  .object({ count: Count, low: Score, high: Score })
  .describe('All that its issuer has logged for this version and benchmark, revoked or not, and their range')
export type Runs = z.infer<typeof Runs>

const WeighedAttestation = z.object({
  id: Id,
  issuer: Id,
  claim_type: ClaimType,
  benchmark: Id.nullable(),
  quality_score: Score,
  sample_size: Count,
  ...weighing,
  log_index: LogIndex,
  runs: Runs.optional(),
  replies: z
    .array(LogIndex)
    .readonly()
    .optional()
    .describe("The entries of its owner's replies. The attestation has their text"),
})

const WeighedReports = z.object({
  source: Id,
  claim_type: ClaimType,
  count: Count.describe('The tasks that `mean` rests on; 0 if none of its calls is graded'),
  mean: Score.describe('The share of calls that were completed, times the mean of any grades'),
  ...weighing,
})

export const Alarm = z.object({ source: Id, flag: Flag.extract(['degrading', 'unavailable']) })
export type Alarm = z.infer<typeof Alarm>

export const Lineage = z.object({
  card: z.object({ log_index: LogIndex }).describe('Its card, or its enrolment if it has none'),
  attestations: z.array(WeighedAttestation).describe('The heaviest, heaviest first'),
  observations: z.array(WeighedReports).describe('The heaviest, heaviest first'),
  excluded: z
    .array(
      z.object({
        log_index: LogIndex,
        reason: z.string().describe("An attestation's status, `reporter_inactive` or `fallback`"),
      }),
    )
    .describe('Evidence that does not count, latest first'),
  omitted: Count.describe('Sources that are left out of these lists; the history has them'),
  inherited: z
    .object({ quality_score: Score, weight: Score })
    .optional()
    .describe("Under rule 1: earlier models' worse record, which counts while this model's own is thin"),
  alarms: z
    .array(Alarm)
    .optional()
    .describe("Routers whose own results show a fall or an outage, whether or not the others' do"),
  recent_tasks: z.array(z.object({ log_index: LogIndex })),
})
export type Lineage = z.infer<typeof Lineage>

export const Quality = z.object({ estimate: Score, low: Score, high: Score }).describe('With its 90% interval')
export type Quality = z.infer<typeof Quality>

export const Scale = z
  .object({
    source: z.enum(['attestations', 'observations']),
    benchmark: Id.nullable(),
    pinned: z.boolean().describe('Whether an admin chose it'),
  })
  .describe("The work on which the scores are given: a benchmark, attestations that name none, or routers' tasks")
export type Scale = z.infer<typeof Scale>

/** A ranked delegate as the rule computes it, with log indexes where the registry adds what it reads from storage. */
export const Placing = z.object({
  rank: Count,
  delegate_id: Id,
  endpoint: z.string().nullable(),
  model_version: Id,
  trust_score: Score.nullable().describe('The low end of `quality`; null without independent evidence'),
  quality: Quality.nullable(),
  effective_sample_size: Amount.describe('What its evidence weighs after caps and age, in tasks'),
  claim_type: ClaimType.describe('The highest tier of its valid evidence'),
  claimed_quality: Score.nullable().describe('What its card says, which weighs nothing'),
  cost_per_call_usd: Amount.nullable().describe('From independent evidence, never from the card'),
  latency_ms: Amount.nullable().describe('From independent evidence, never from the card'),
  availability: Score.nullable().describe("The share of the last day's latest calls that met no outage"),
  flags: z.array(Flag),
  lineage: Lineage,
})
export type Placing = z.infer<typeof Placing>

export const RankedDelegate = Placing.extend({
  lineage: Lineage.extend({
    attestations: z.array(
      WeighedAttestation.extend({
        jws: z.string().describe('Empty if it names a reporter that is undisclosed'),
        mirrored_from: MirrorView.optional(),
      }),
    ),
    recent_tasks: z
      .array(z.object({ task_id: Id, log_index: LogIndex, verification_status: VerificationStatus }))
      .optional(),
  }),
})
export type RankedDelegate = z.infer<typeof RankedDelegate>

/** How an issuer's or a router's scores compare with everyone else's on the same delegates. */
export const TrackRecord = z.object({
  id: Id,
  measured: Count.describe('Pairs of delegate and skill for which its evidence counts, or would if it were active'),
  compared: Count.describe('Those that another owner has measured too'),
  same_work: z
    .object({
      compared: Count,
      bias: z.number().describe("Its mean score less the median owner's"),
      finding: z
        .enum(['in_line', 'higher', 'lower', 'differs'])
        .describe('It `differs` where there is only one other owner, so that either may be off'),
    })
    .nullable()
    .describe("Scores as they were given, against other owners' on the same benchmark, or against their routers'"),
  agreement: Score.nullable().describe('The share of those on which it is within sampling error of the others'),
  bias: z.number().nullable().describe("Its mean score less the others', after allowing for difficulty"),
  raw_bias: z.number().nullable().describe('The same, before allowing for difficulty'),
  mean_absolute_error: Score.nullable(),
  disagreements: z
    .array(z.object({ delegate_id: Id, skill: Id, score: Score, others: Score }))
    .describe('The widest, widest first'),
})
export type TrackRecord = z.infer<typeof TrackRecord>
