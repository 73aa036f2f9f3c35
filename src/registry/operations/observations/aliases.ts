// An alias names one call. A delegate chooses its response ids, and could otherwise draw other calls' scores to itself.

import { fail, quote } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import { isSameTask, withoutVoid } from '../../../state/observations/corrections.ts'
import { aliasLink } from '../../../state/observations/links.ts'
import { isReport, type ObservationBody } from '../../../state/observations/logged.ts'
import type { Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { currentIndexKeys } from '../../search/index-keys.ts'

export const spanAlias = (traceId: string, spanId: string): string => `span:${traceId}-${spanId}`
export const responseAlias = (id: string): string => `response:${id}`

export const aliasKey = (state: State, by: string, alias: string): number =>
  currentIndexKeys(state).link(aliasLink(by, alias))

/** Gives `report` those of `aliases` that no other call has. The write must have looked their keys up. */
export function addAliases(
  transaction: Transaction,
  reporter: Party,
  report: ObservationBody,
  aliases: string[],
): void {
  const free = aliases.filter((alias) => {
    const found = transaction.find(aliasKey(transaction.state, reporter.id, alias))?.filter(isReport)
    const isOthers = ({ index, entry }: NonNullable<typeof found>[number]): boolean =>
      entry.by === reporter.id && !!entry.aliases?.includes(alias) && !isSameTask({ index, entry }, reporter.id, report)
    return found && !withoutVoid(reporter, found).some(isOthers)
  })
  if (free.length > 0) report.aliases = free
}

export function requireFewAliases({ task_id, aliases }: ObservationBody): void {
  if (!aliases || aliases.length <= LIMITS.aliasesPerReport) return
  fail(
    'TOO_LARGE',
    `the task ${quote(task_id)} has over ${LIMITS.aliasesPerReport} spans and responses: give each task its own id`,
  )
}
