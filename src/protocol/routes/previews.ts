import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { Count, Id, Score, Time } from '../values.ts'
import { Impact } from './audit.ts'
import { ATTESTATION_STATUSES } from './evidence.ts'
import { Notes, type Routes, WRITERS } from './route.ts'

export const PREVIEWABLE = [
  'enrol',
  'amend',
  'setStatus',
  'replaceApiKey',
  'rotateKey',
  'declareCompromise',
  'voidObservations',
  'attest',
  'submit',
  'revoke',
  'fileReply',
  'setPolicy',
] as const
export type Previewable = (typeof PREVIEWABLE)[number]

const Standing = z
  .enum([...ATTESTATION_STATUSES, 'self_claimed', 'delegate_unranked'])
  .describe('Its status. One whose status is `counts` may still be `self_claimed`, or about a delegate in no ranking')
export type Standing = z.infer<typeof Standing>

const Setting = z.union([Id, z.array(Id)])

export const Preview = z.object({
  as_of: Time,
  log_size: Count.describe('The write was tried after this many entries'),
  entries: Count.describe('How many entries it would log'),
  summary: z.array(z.string()).describe('What would change, in plain words, a sentence each'),
  parties: z.array(
    z.object({
      id: Id,
      setting: z.enum(['status', 'owner', 'trust_domain', 'skills', 'claim_types']),
      before: Setting.nullable().describe('Null for a new party'),
      after: Setting,
    }),
  ),
  attestations_changed: Count,
  attestations: z.array(
    z.object({
      id: Id.nullable().describe('Null for one that the write would add'),
      issuer: Id,
      delegate_id: Id,
      skill: Id,
      quality_score: Score,
      before: Standing.nullable(),
      after: Standing,
    }),
  ),
  ranks_changed: Count,
  ranks: Impact.shape.ranks.describe('As the caller sees them, the largest change of score first. Null is not ranked'),
  notes: Notes.describe("The write's own notes, and what the preview left out"),
})
export type Preview = z.infer<typeof Preview>

export const previewRoutes = {
  preview: {
    method: 'POST',
    path: '/v1/previews',
    summary: 'Try a write without logging it, and say what it would change. A refusal is the one that it would get',
    roles: WRITERS,
    input: z.strictObject({
      operation: z.enum(PREVIEWABLE).describe("The write's operationId"),
      input: z.record(z.string(), z.unknown()).describe("The write's body, with the parameters of its path"),
      limit: z.int().min(1).max(LIMITS.pageItems).optional().describe('For each of the lists; by default 20'),
    }),
    reply: Preview,
  },
} as const satisfies Routes
