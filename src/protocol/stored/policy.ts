// The ranking rule's version and parameters, which the log records.
import { z } from 'zod'
import { Id } from '../values.ts'

const Cap = z.number().min(1).max(100_000)

const parameters = {
  peer_cap: Cap.describe('The most that all reports by other delegates weigh together, in tasks'),
  router_cap: Cap.describe("The most that one owner's observations weigh, in tasks"),
  attested_cap: Cap.describe('The most that an issuer_attested claim weighs, in tasks'),
  benchmarked_cap: Cap.describe('The most that an externally_benchmarked claim weighs, in tasks'),
  half_life_days: z.number().min(1).max(36_500).describe('The age at which evidence has half its weight'),
  age_floor: z.number().min(0.001).max(1).describe('The share of its weight that evidence keeps at any age'),
  alarm_odds: z.number().min(10).max(1e9).describe('The likelihood ratio at which recent results contradict a record'),
  exploration_budget: z.number().min(0).max(0.2).describe('How boldly decisions try other delegates; 0 never does'),
  near_best: z.number().min(0).max(1).describe('How far below the best trust score is good enough, without min_trust'),
}

type Caps = Record<'peer_cap' | 'router_cap' | 'attested_cap' | 'benchmarked_cap', number>

const capsRise = ({ peer_cap, router_cap, attested_cap, benchmarked_cap }: Caps): boolean =>
  peer_cap <= router_cap && router_cap <= attested_cap && attested_cap <= benchmarked_cap
const CAPS_MUST_RISE = 'a higher tier must not weigh less: keep peer_cap ≤ router_cap ≤ attested_cap ≤ benchmarked_cap'

/** The policy of the current rule. */
export const Policy = z
  .strictObject({
    rule: z.literal(2).describe('The version of the ranking rule'),
    ...parameters,
    scales: z
      .array(z.strictObject({ skill: Id, benchmark: Id }))
      .max(1000)
      .describe("The benchmark on whose scale a skill's scores are given, where an admin has pinned one"),
  })
  .refine(capsRise, CAPS_MUST_RISE)
  .refine(
    ({ scales }) => new Set(scales.map(({ skill }) => skill)).size === scales.length,
    'scales names a skill twice',
  )
export type Policy = z.infer<typeof Policy>

export const Rule1Policy = z
  .strictObject({ rule: z.literal(1), ...parameters, optimism: z.number().min(1).max(1000) })
  .refine(capsRise, CAPS_MUST_RISE)
export type Rule1Policy = z.infer<typeof Rule1Policy>

export const LoggedPolicy = z.discriminatedUnion('rule', [Rule1Policy, Policy])
export type LoggedPolicy = z.infer<typeof LoggedPolicy>

export const DEFAULT_POLICY: Policy = {
  rule: 2,
  peer_cap: 3,
  router_cap: 150,
  attested_cap: 200,
  benchmarked_cap: 300,
  half_life_days: 90,
  age_floor: 0.1,
  alarm_odds: 3000,
  exploration_budget: 0.007,
  near_best: 0.1,
  scales: [],
}
