import { z } from 'zod'
import { ContractTerms, Currency, Period, ViolationCode } from '../contracts.ts'
import { LIMITS } from '../limits.ts'
import { Amount, Count, Id, LogIndex, Time } from '../values.ts'
import { FoundViolation } from './lineage.ts'
import { EVERYONE, Notes, nextCursor, paging, type Routes, Written } from './route.ts'

/** Checked by `readContract`, which also compiles its schemas and expressions. */
const Document = z.looseObject({}).describe('An LDP contract or a trust contract')

export const ContractView = Written.extend({
  id: Id,
  registered_by: Id,
  status: z.enum(['usable', 'expired']).describe('A contract past its deadline is expired too'),
  terms: ContractTerms.extend({ deadline: Time.optional(), expires: Time.optional() }),
  remaining_exposure: z
    .object({ amount: Amount, currency: Currency, period: Period })
    .optional()
    .describe('The most that the next decision may reserve, and the bound that says so'),
})
export type ContractView = z.infer<typeof ContractView>

export const ContractReport = z.object({
  id: Id,
  decisions: Count,
  reports: Count.describe('Tasks reported, without those that were corrected or voided'),
  violated: Count.describe('Those with a violation'),
  by_code: z.array(z.object({ code: ViolationCode, count: Count })),
  violations: z
    .array(
      z.object({
        task_id: Id,
        delegate_id: Id,
        reported_by: Id,
        log_index: LogIndex,
        at: Time,
        violations: z.array(FoundViolation),
      }),
    )
    .describe('Newest first, up to `limit`'),
  currency: Currency.nullable(),
  exposure: z.array(
    z.object({
      period: Period,
      window: z.string().nullable().describe('The UTC hour, day or month; null for the largest single decision'),
      limit: Amount,
      reserved: z.number().describe('The sum of damage × (1 − quality.low), as it was expected'),
      realised: z
        .number()
        .describe('The sum of damage × (1 − score); a decision without a score stays at its reservation'),
      exceeded: z.boolean().describe('Whether `realised` is over the limit'),
    }),
  ),
  unscored: Count.describe('Decisions that no score has followed'),
  log_size: Count,
})
export type ContractReport = z.infer<typeof ContractReport>

const READERS = ['admin', 'router', 'delegate', 'auditor'] as const

export const contractRoutes = {
  registerContract: {
    method: 'POST',
    path: '/v1/contracts',
    summary: 'Log a contract of either kind. The same document again gets the first answer',
    roles: ['admin', 'router'],
    input: Document,
    reply: Written.extend({ id: Id, notes: Notes }),
    status: 201,
  },
  composeContracts: {
    method: 'POST',
    path: '/v1/contracts/compose',
    summary: 'One contract for a chain, first delegator first. Nothing is logged',
    roles: EVERYONE,
    input: z.strictObject({ contracts: z.array(Document).min(1).max(LIMITS.lineageHops) }),
    reply: z.object({ contract: Document }),
  },
  listContracts: {
    method: 'GET',
    path: '/v1/contracts',
    summary: 'Contracts, oldest first. A party sees those of which it is the registrant or the delegator',
    roles: READERS,
    input: z.strictObject({ status: ContractView.shape.status.optional(), ...paging }),
    reply: z.object({ contracts: z.array(ContractView), ...nextCursor }),
  },
  getContract: {
    method: 'GET',
    path: '/v1/contracts/{id}',
    summary: 'A contract, with the exposure that it has left',
    roles: READERS,
    input: z.strictObject({ id: Id }),
    reply: ContractView.extend({ contract: Document.nullable().describe('Null once it has been erased') }),
  },
  contractReport: {
    method: 'GET',
    path: '/v1/contracts/{id}/report',
    summary: "After the fact: a contract's violations, and the exposure that it really had in each period",
    roles: READERS,
    input: z.strictObject({ id: Id, since: Time.optional(), until: Time.optional(), limit: paging.limit }),
    reply: ContractReport,
  },
} as const satisfies Routes
