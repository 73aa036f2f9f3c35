// The status lists that credentials signed elsewhere name. The registry fetches none: they are brought to it.
import { z } from 'zod'
import { STATUS_LIMITS } from '../limits.ts'
import { Count, Id, Time } from '../values.ts'
import { nextCursor, OVERSEERS, paging, type Routes } from './route.ts'

const Address = z.string().min(1).max(STATUS_LIMITS.urlLength)

export const OutsideList = z.object({
  issuer: Id,
  url: Address.nullable().describe('Null for credentials whose `credentialStatus` names no list that can be held'),
  did: Id.describe("The issuer's first key that may sign it for all of these credentials"),
  fresh_until: Time.nullable().describe('Null if no copy is held'),
  credentials: Count.describe('Those in the log that name it, and are not revoked, void or expired'),
  suspended: Count.describe('How many of them it shows as suspended'),
  not_checked: Count.describe('How many of them it cannot vouch for'),
  reason: z.string().optional().describe('Why it cannot, for the first of them'),
  examples: z.array(Id).describe('The first 10 that are suspended or not checked'),
})
export type OutsideList = z.infer<typeof OutsideList>

export const statusListRoutes = {
  listOutsideStatusLists: {
    method: 'GET',
    path: '/v1/outside-status-lists',
    summary:
      'The status lists that logged credentials from elsewhere name, and how many of those each leaves unchecked',
    roles: OVERSEERS,
    input: z.strictObject({ origin: Address.optional().describe('Such as `https://trust.lab.example`'), ...paging }),
    reply: z.object({ lists: z.array(OutsideList), ...nextCursor }),
  },
  holdStatusList: {
    method: 'POST',
    path: '/v1/outside-status-lists',
    summary: "Hand over an issuer's signed status list. Logged credentials that it shows as revoked are revoked here",
    roles: ['admin', 'issuer'],
    input: z.strictObject({
      issuer: Id,
      url: Address.describe('Its address, as credentials give it'),
      jws: z.string().trim().min(1),
      fetched: z
        .boolean()
        .optional()
        .describe('It has just come from that address, and so is current whatever its date'),
    }),
    reply: z.object({
      held: z.boolean().describe('False if the registry keeps a newer one instead'),
      fresh_until: Time,
      revoked: Count.describe('How many revocations this logged'),
    }),
  },
} as const satisfies Routes
