// How a file is refused, and how names and paths appear in the message.
import { fail, LdpError, quote } from '../protocol/errors.ts'

export function refuse(message: string): never {
  return fail('INVALID_FILE', message)
}

/** Throws a refusal again in other words, and any other error as it is. A position in a batch means nothing to a user. */
export function reword(error: unknown, words: (message: string, item: LdpError['item']) => string): never {
  if (!(error instanceof LdpError)) throw error
  throw new LdpError({ ...error.toJSON(), message: words(error.message, error.item), item: undefined })
}

/** Turns a library's error into a refusal. */
export function refuseAsDamaged(what: string, error: unknown): never {
  if (error instanceof LdpError) throw error
  return refuse(`${what} is damaged or cut short: ${(error as Error).message}`)
}

const NO_SCORES = Symbol('no scores')

/** Refuses a file that holds nothing to attest. In a folder, such a file is passed over with a note. */
export function refuseAsEmpty(message: string): never {
  return fail('INVALID_FILE', message, { cause: NO_SCORES })
}

export const isEmptyRefusal = (error: unknown): error is LdpError =>
  error instanceof LdpError && error.cause === NO_SCORES

/** A path as messages show it: a file's name may hold terminal escapes. */
export const printablePath = (path: string): string => path.replace(/\p{Cc}/gu, ' ')

export function listed(names: Iterable<string>, most = 8): string {
  const all = [...new Set(names)]
  return all.slice(0, most).map(quote).join(', ') + (all.length > most ? ` and ${all.length - most} more` : '')
}
