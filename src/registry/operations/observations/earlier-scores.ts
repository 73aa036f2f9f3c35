// Finds the late scores that were logged before a report, and may belong to its call.

import { taskBehind } from '../../../protocol/stored/retries.ts'
import { scoreLinks } from '../../../state/observations/links.ts'
import { isReport, isScore, type ObservationBody } from '../../../state/observations/logged.ts'
import { linkedTo } from '../../../state/observations/scored-task.ts'
import { heldBy } from '../../../state/parties/holdings.ts'
import type { State } from '../../../state/state.ts'
import type { Transaction } from '../../ledger/transaction.ts'
import { currentIndexKeys } from '../../search/index-keys.ts'
import { ScoreReader, settle } from './settling.ts'

type Named = Pick<ObservationBody, 'task_id' | 'parent_task_id' | 'aliases'>

const scoreKeys = (state: State, by: string, report: Named): number[] =>
  scoreLinks(by, report).map((link) => currentIndexKeys(state).link(link))

export const hasScored = (state: State, by: string): boolean => heldBy(state, by, 'scores') > 0

/** The keys that a write should look up with its batch, so that reports with no score need no read of their own. */
export const keysOfEarlierScores = (state: State, by: string, reports: Named[]): number[] =>
  hasScored(state, by) ? reports.flatMap((report) => scoreKeys(state, by, report)) : []

/** Settles the tasks of the reports that the write has appended, where they have late scores. */
export function applyEarlierScores(transaction: Transaction): Promise<void> | undefined {
  const { state, by } = transaction
  // A key was not looked up if the reporter's first score came in meanwhile, or a correction inherited the link.
  const mayHaveScore = (key: number): boolean => transaction.find(key)?.some(isScore) !== false
  const reports = transaction.staged
    .filter(isReport)
    .filter(({ entry }) => scoreKeys(state, by, entry).some(mayHaveScore))
  return reports.length > 0
    ? settleScored(
        transaction,
        reports.map(({ entry }) => entry),
      )
    : undefined
}

async function settleScored(transaction: Transaction, reports: Named[]): Promise<void> {
  const { by } = transaction
  const reader = new ScoreReader(transaction)
  await reader.readLinks(reports.flatMap((report) => scoreLinks(by, report)))
  const scored = reports.filter((report) => linkedTo(reader, scoreLinks(by, report)).some(isScore))
  await settle(transaction, reader, new Set(scored.map(taskBehind)))
}
