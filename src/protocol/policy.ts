import { z } from 'zod'

const Cap = z.number().min(1).max(100_000)

/** The ranking rule's version and parameters. It is recorded in the log. */
export const Policy = z
  .strictObject({
    rule: z.literal(1).describe('The version of the ranking rule'),
    peer_cap: Cap.describe('The most that all reports by other delegates weigh together, in tasks'),
    router_cap: Cap.describe("The most that one owner's observations weigh, in tasks"),
    attested_cap: Cap.describe('The most that an issuer_attested claim weighs, in tasks'),
    benchmarked_cap: Cap.describe('The most that an externally_benchmarked claim weighs, in tasks'),
    half_life_days: z.number().min(1).max(36_500).describe('The age at which evidence has half its weight'),
    age_floor: z.number().min(0.001).max(1).describe('The share of its weight that evidence keeps at any age'),
    alarm_odds: z.number().min(10).max(1e9).describe('The likelihood ratio at which recent results overrule a record'),
    exploration_budget: z.number().min(0).max(0.2).describe('The share of quality that decisions may spend on trials'),
    optimism: z
      .number()
      .min(1)
      .max(1000)
      .describe('A delegate is worth a trial if this many successes would make it best'),
    near_best: z
      .number()
      .min(0)
      .max(1)
      .describe('How far below the best trust score is good enough, without min_trust'),
  })
  .refine(
    ({ peer_cap, router_cap, attested_cap, benchmarked_cap }) =>
      peer_cap <= router_cap && router_cap <= attested_cap && attested_cap <= benchmarked_cap,
    'a higher tier must not weigh less: keep peer_cap ≤ router_cap ≤ attested_cap ≤ benchmarked_cap',
  )
export type Policy = z.infer<typeof Policy>

export const DEFAULT_POLICY: Policy = {
  rule: 1,
  peer_cap: 3,
  router_cap: 150,
  attested_cap: 200,
  benchmarked_cap: 300,
  half_life_days: 90,
  age_floor: 0.1,
  alarm_odds: 300,
  exploration_budget: 0.007,
  optimism: 10,
  near_best: 0.1,
}
