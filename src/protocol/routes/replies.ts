// An owner's answer to an attestation about its delegate.
import { z } from 'zod'
import { Id, LogIndex, Text, Time } from '../values.ts'
import { type Routes, WRITERS, Written } from './route.ts'

export const ReplyView = z.object({
  log_index: LogIndex,
  by: Id,
  logged_at: Time,
  text: z.string().nullable().describe('Null once it has been erased'),
})
export type ReplyView = z.infer<typeof ReplyView>

export const replyRoutes = {
  fileReply: {
    method: 'POST',
    path: '/v1/attestations/{id}/replies',
    summary: 'Reply to an attestation, as its delegate or a party with the same owner. It changes no score',
    roles: WRITERS,
    input: z.strictObject({ id: Id, text: Text.regex(/\S/, 'must not be empty') }),
    reply: Written.extend({ id: Id, issuer: Id, remaining: z.int().describe('How many more replies it can take') }),
    status: 201,
  },
} as const satisfies Routes
