// Places in a document, written as `policy.budget.max_tokens`.
import { fail, quote } from '../../protocol/errors.ts'

type Members = Record<string, unknown>

export const valueAt = (document: unknown, place: string): unknown =>
  place.split('.').reduce((at, name) => (at as Members | undefined)?.[name], document)

/** Makes the sections on the way, unless there is nothing to put in them. */
export function setAt(document: Members, place: string, value: unknown): void {
  if (value === undefined) return
  const [name = '', ...rest] = place.split('.')
  if (rest.length === 0) {
    document[name] = value
    return
  }
  document[name] ??= {}
  setAt(document[name] as Members, rest.join('.'), value)
}

/** A name of the user's choosing, inside a place. */
export const label = (name: string): string => (/^[\w$-]{1,64}$/.test(name) ? name : quote(name))

export interface Refusal {
  place: string
  reason: string
}

/** The error's `cause` is the Refusal, for callers that report the two parts apart. */
export function refuse(place: string, reason: string): never {
  return fail('INVALID_CONTRACT', `${place}: ${reason}`, { cause: { place, reason } satisfies Refusal })
}
