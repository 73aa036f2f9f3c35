// The delegates that a decision may pick, and the first few of them.
import { fail, quote } from '../../protocol/errors.ts'
import type { Policy } from '../../protocol/policy.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { ChoiceContext } from '../rule.ts'
import type { Board, Row } from './columns.ts'
import type { Labels } from './labels.ts'
import { orderOf } from './order.ts'
import { explainEmpty, select, theLast } from './select.ts'

/** By trust, then id. Throws `EMPTY_POOL`, naming the filter or bound that left none. */
export function candidateSlots(board: Board, labels: Labels, query: DecisionQuery, excludes: ChoiceContext['excludes']): Int32Array {
  let slots = select(board, labels, query).slots()
  if (slots.length === 0) fail('EMPTY_POOL', explainEmpty(board, labels, query))
  const narrow = (isKept: (row: Row) => boolean, blame: () => string): void => {
    const kept = slots.filter((slot) => isKept(board.rowAt(slot)))
    if (kept.length === 0) fail('EMPTY_POOL', `${blame()} rules out ${theLast(slots.length)} for ${quote(query.skill)}`)
    slots = kept
  }
  if (query.exclude) {
    const excluded = new Set(query.exclude)
    narrow(({ delegate_id }) => !excluded.has(delegate_id), () => 'exclude')
  }
  if (excludes) {
    const bounds = (): Set<unknown> => new Set(board.rowsAt(slots).map((row) => excludes(row)))
    narrow((row) => excludes(row) === undefined, () => `the contract (${[...bounds()].sort().slice(0, 5).join('; ')})`)
  }
  return slots
}

/** The ranking's first `count`, but with the unavailable after all the others. */
export function availableFirst<R extends Row>(board: Board<R>, slots: Int32Array, query: DecisionQuery, policy: Policy, count: number): R[] {
  const order = (some: Int32Array): R[] => orderOf(board, some, query, policy, count)
  if (board.down === 0) return order(slots)
  const isDown = (slot: number): boolean => board.rowAt(slot).isDown
  return [...order(slots.filter((slot) => !isDown(slot))), ...order(slots.filter(isDown))].slice(0, count)
}
