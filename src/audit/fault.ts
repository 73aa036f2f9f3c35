import { fail, LdpError, type LdpErrorBody, quote } from '../protocol/errors.ts'
import { isSameJson } from '../protocol/parse.ts'
import { isUpgradeRequired } from '../protocol/stored/versions.ts'

/** What is wrong with one entry of a log. */
export class BadEntry extends LdpError {
  readonly log_index: number

  constructor(index: number, cause: unknown, kind?: string) {
    const message = `entry ${index}${kind ? ` (${kind})` : ''}: ${cause instanceof Error ? cause.message : cause}`
    super({ code: 'LOG_INCONSISTENT', category: 'security', message }, { cause })
    this.log_index = index
  }

  override toJSON(): LdpErrorBody & { log_index: number } {
    return { ...super.toJSON(), log_index: this.log_index }
  }
}

/**
 * Turns an error into a `BadEntry` if the rules refused the entry, or broke on its data. An outage, or an entry from a
 * later release, says nothing against the log.
 */
export function blame(index: number, error: unknown, kind?: string): unknown {
  if (error instanceof BadEntry || isUpgradeRequired(error)) return error
  const isItsFault =
    error instanceof LdpError ? !error.retryable : error instanceof TypeError || error instanceof RangeError
  return isItsFault ? new BadEntry(index, error, kind) : error
}

/** The fault with the lowest log index. Of two at the same entry, the one given first. */
export const earliest = (...faults: (BadEntry | undefined)[]): BadEntry | undefined =>
  faults.filter((fault) => fault !== undefined).sort((a, b) => a.log_index - b.log_index)[0]

export function inconsistent(message: string): never {
  fail('LOG_INCONSISTENT', message)
}

/** Each member of `expected` must be the same in `found`. `basis` says where `expected` comes from. */
export function requireMembers(found: object, expected: object, basis: string): void {
  for (const [name, value] of Object.entries(expected)) {
    const held = (found as Record<string, unknown>)[name]
    if (isSameJson(held, value)) continue
    inconsistent(`its ${name} is ${quote(held ?? null)}, but ${basis} ${quote(value ?? null)}`)
  }
}
