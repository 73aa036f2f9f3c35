import { LdpError, ldpError } from '../../protocol/errors.ts'

/** Turns a failure of storage into the error that the client gets. */
export function unavailable(error: unknown): LdpError {
  if (error instanceof LdpError) return error
  return ldpError(
    'UNAVAILABLE',
    'the registry cannot use its database just now: try again, with the same Idempotency-Key if you sent one',
    { cause: error },
  )
}
