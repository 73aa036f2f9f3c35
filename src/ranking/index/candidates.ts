// The delegates that a decision may pick, read from the index so that few of their rows are touched.
import { fail, quote } from '../../protocol/errors.ts'
import type { Policy } from '../../protocol/policy.ts'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import type { ChoiceContext } from '../rule.ts'
import type { Assessment } from '../rule2/assess.ts'
import { type Candidates, LEADERS } from '../rule2/decide.ts'
import { isReadmitted } from '../rule2/floor.ts'
import type { Occasion } from '../rule2/occasion.ts'
import { bitAt, setBit } from './bits.ts'
import type { Board, Shortlisted } from './columns.ts'
import type { Labels } from './labels.ts'
import { orderOf } from './order.ts'
import { explainEmpty, type Selection, select, theLast } from './select.ts'

/** Throws `EMPTY_POOL`, naming the filter or bound that left none. */
export function selectAllowed(
  board: Board<Assessment>,
  labels: Labels,
  occasion: Occasion,
  excludes: ChoiceContext['excludes'],
): Selection<Assessment> {
  const { query } = occasion
  const lowered = query.min_trust === undefined ? [] : [...board.lowered]
  const selection = select(
    board,
    labels,
    query,
    lowered.filter((slot) => isReadmitted(board.rowAt(slot), occasion)),
  )
  if (selection.total === 0) fail('EMPTY_POOL', explainEmpty(board, labels, query))
  const takeOut = (slots: Iterable<number>, blame: () => string): void => {
    const { total } = selection
    selection.narrow((bits) => {
      for (const slot of slots) setBit(bits, slot, false)
    })
    if (selection.total === 0) fail('EMPTY_POOL', `${blame()} rules out ${theLast(total)} for ${quote(query.skill)}`)
  }
  if (query.exclude)
    takeOut(
      query.exclude.flatMap((id) => labels.slotOf(id) ?? []),
      () => 'exclude',
    )
  if (excludes) {
    const unfit = selection.inSlotOrder().filter((slot) => excludes(board.rowAt(slot)) !== undefined)
    const bounds = (): Set<unknown> => new Set(board.rowsAt(unfit).map((row) => excludes(row)))
    takeOut(unfit, () => `the contract (${[...bounds()].sort().slice(0, 5).join('; ')})`)
  }
  return selection
}

/** They hold until the next selection. */
export function candidatesIn(selection: Selection<Assessment>, query: DecisionQuery, policy: Policy): Candidates {
  const { board } = selection
  const slots = selection.slots()
  return {
    count: slots.length,
    scored: board.atLeast(slots, 0).length,
    at: (place) => board.rowAt(slots[place] as number),
    leaders: leadersOf(board, slots, query, policy),
    mostPromising: (count, isKept) => highestIn(selection, 'promise', count, isKept),
    newest: (count) => highestIn(selection, 'declared', count),
  }
}

/** The ranking's first, but with the unavailable after all the others. */
function leadersOf(board: Board<Assessment>, slots: Int32Array, query: DecisionQuery, policy: Policy): Assessment[] {
  const order = (some: Int32Array): Assessment[] => orderOf(board, some, query, policy, LEADERS)
  if (board.downCount === 0) return order(slots)
  const possible = (query.strategy ?? 'quality') === 'quality' ? slots.subarray(0, LEADERS + board.downCount) : slots
  const available = order(possible.filter((slot) => !bitAt(board.down, slot)))
  if (available.length === LEADERS) return available
  return [...available, ...order(possible.filter((slot) => bitAt(board.down, slot)))].slice(0, LEADERS)
}

function highestIn(
  selection: Selection<Assessment>,
  column: Shortlisted,
  count: number,
  isKept?: (row: Assessment) => boolean,
): Assessment[] {
  const { board } = selection
  const slots = board.ladderBy(column)
  const rows: Assessment[] = []
  for (let rung = 0; rung < slots.length && rows.length < count; rung++) {
    const slot = slots[rung] as number
    if (selection.has(slot) && (!isKept || isKept(board.rowAt(slot)))) rows.push(board.rowAt(slot))
  }
  return rows
}
