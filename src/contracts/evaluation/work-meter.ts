// A meter for synchronous work. It counts steps, not time, so a verdict does not depend on the machine.
import { type LdpError, ldpError } from '../../protocol/errors.ts'
import { CONTRACT_LIMITS } from '../document/limits.ts'

let left = Number.POSITIVE_INFINITY
let exhausted: LdpError | undefined

export function spend(steps: number): void {
  left -= steps
  if (left >= 0) return
  // One error serves a whole run: CEL's loops swallow errors and carry on to their last item.
  exhausted ??= ldpError('INVALID_CONTRACT', 'takes more work than a check is allowed')
  throw exhausted
}

/** Runs `work` with the allowance for examining so many characters. Runs do not nest. */
export function metered<T>(characters: number, work: () => T): T {
  left = CONTRACT_LIMITS.steps + CONTRACT_LIMITS.stepsPerCharacter * characters
  try {
    return work()
  } finally {
    left = Number.POSITIVE_INFINITY
    exhausted = undefined
  }
}

/** A pass over text is far cheaper, for each character, than a step of an interpreter. */
export const textSteps = (length: number): number => length / 16

export function listKeys(object: object): string[] {
  const keys = Object.keys(object)
  spend(keys.reduce((steps, key) => steps + 2 + textSteps(key.length), 0))
  return keys
}

const charging: ProxyHandler<object> = {
  get(target: object, key: string | symbol): unknown {
    spend(1)
    return meterReads(Reflect.get(target, key))
  },
  ownKeys: (target) => (Array.isArray(target) ? Reflect.ownKeys(target) : listKeys(target)),
}

/** A view of a JSON value that charges for each read, to give to a library that has no limit of its own. */
export const meterReads = (value: unknown): unknown =>
  typeof value === 'object' && value !== null ? new Proxy(value, charging) : value
