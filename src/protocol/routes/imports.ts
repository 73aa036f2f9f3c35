// What `vouchlog import` sends in batches, and taking an import back.
import { z } from 'zod'
import { LIMITS } from '../limits.ts'
import { AttestedClaimType, Count, Id, Text, Time } from '../values.ts'
import { evidenceRoutes } from './evidence.ts'
import { PastedJwk } from './parties.ts'
import { ADMIN, nextCursor, paging, type Routes } from './route.ts'

export const ImportView = z.object({
  id: Id,
  issuer: Id,
  skill: Id,
  at: Time.describe('When it last wrote to the log'),
  files: z.array(z.string()),
  attestations: Count,
  revoked: Count.describe('How many of those have been revoked'),
  delegates: Count.describe('The delegates that it registered, less those that an undo has removed'),
})
export type ImportView = z.infer<typeof ImportView>

export const Addition = z.object({
  what: z.enum(['delegate', 'skill', 'accreditation', 'issuer']),
  id: Id.describe('The party that was added, or that was given the skill or the accreditation'),
  name: Id.optional().describe('The skill, or the skill or tier in the accreditation'),
})
export type Addition = z.infer<typeof Addition>

const { attest } = evidenceRoutes

export const importRoutes = {
  attestBatch: {
    method: 'POST',
    path: '/v1/attestation-batches',
    summary: 'Sign many claims with hosted keys, all or nothing',
    roles: attest.roles,
    input: z.strictObject({ claims: z.array(attest.input).min(1).max(LIMITS.batchItems) }),
    reply: z.object({ attestations: z.array(attest.reply.omit({ jws: true })) }),
    status: 201,
  },
  registerImport: {
    method: 'POST',
    path: '/v1/imports/{id}/registrations',
    summary: "Add what an import lacks of its issuer, the issuer's accreditation, its delegates and their skill",
    roles: ADMIN,
    input: z.strictObject({
      id: Id.describe("The `import_id` in the evidence of the import's claims"),
      issuer: Id,
      public_jwk: PastedJwk.optional().describe('For a new issuer that keeps its own key'),
      skill: Id,
      claim_type: AttestedClaimType,
      delegates: z
        .array(z.strictObject({ id: Id, model_version: Id.optional().describe('For a new delegate') }))
        .max(LIMITS.batchItems),
    }),
    reply: z.object({ entries: Count.describe('How many entries were logged') }),
  },
  listImports: {
    method: 'GET',
    path: '/v1/imports',
    summary: 'Imports, the latest first. An issuer sees its own',
    roles: ['admin', 'issuer', 'auditor'],
    input: z.strictObject({ issuer: Id.optional(), ...paging }),
    reply: z.object({ imports: z.array(ImportView), ...nextCursor }),
  },
  undoImport: {
    method: 'POST',
    path: '/v1/imports/{id}/undo',
    summary: "Revoke an import's attestations. For an admin, also remove what it registered and nothing else has used",
    roles: attest.roles,
    input: z.strictObject({
      id: Id,
      issuer: Id.optional().describe('Needed only if several issuers have used this id'),
      reason: Text.min(1).optional(),
      dry_run: z.boolean().optional(),
    }),
    reply: z.object({
      id: Id,
      issuer: Id,
      skill: Id,
      dry_run: z.boolean(),
      revoked: Count,
      already_revoked: Count,
      restored: Count.describe('The earlier attestations that count again'),
      superseded: Count.describe('Of those revoked, how many a later attestation had superseded'),
      removed: z.array(Addition),
      kept: z.array(Addition.extend({ reason: z.string() })),
    }),
  },
} as const satisfies Routes
