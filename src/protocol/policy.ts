import { z } from 'zod'

/** The ranking rule's version and parameters. It is recorded in the log. */
export const Policy = z.strictObject({ rule: z.literal(1) })
export type Policy = z.infer<typeof Policy>

export const DEFAULT_POLICY: Policy = { rule: 1 }
