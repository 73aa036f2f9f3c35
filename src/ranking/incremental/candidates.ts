// The delegates that a decision may pick, read from the index so that few of their rows are touched.
import { fail, quote } from '../../protocol/errors.ts'
import type { PickQuery } from '../../protocol/rankings.ts'
import type { Policy } from '../../protocol/stored/policy.ts'
import { bitAt, setBit } from '../index/bits.ts'
import type { Labels } from '../index/labels.ts'
import { orderOf } from '../index/order.ts'
import type { RankingIndex, Shortlisted } from '../index/ranking-index.ts'
import { explainEmpty, type Selection, select, theLast } from '../index/select.ts'
import type { ChoiceContext } from '../rule.ts'
import { LEADERS } from '../rule2/decisions/choose.ts'
import type { Candidates, DecisionContext } from '../rule2/decisions/context.ts'
import { isReadmitted } from '../rule2/decisions/min-trust.ts'
import type { Assessment } from '../rule2/scores/assess.ts'

/** Throws `EMPTY_POOL`, naming the filter or bound that left none. */
export function selectAllowed(
  index: RankingIndex<Assessment>,
  labels: Labels,
  decision: DecisionContext,
  excludes: ChoiceContext['excludes'],
): Selection<Assessment> {
  const { query } = decision
  const lowered = query.min_trust === undefined ? [] : [...index.lowered]
  const selection = select(
    index,
    labels,
    query,
    lowered.filter((slot) => isReadmitted(index.rowAt(slot), decision)),
  )
  if (selection.total === 0) fail('EMPTY_POOL', explainEmpty(index, labels, query))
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
    const unfit = selection.inSlotOrder().filter((slot) => excludes(index.rowAt(slot)) !== undefined)
    const bounds = (): Set<unknown> => new Set(index.rowsAt(unfit).map((row) => excludes(row)))
    takeOut(unfit, () => `the contract (${[...bounds()].sort().slice(0, 5).join('; ')})`)
  }
  return selection
}

/** Valid until the next selection, whose buffers it shares. */
export function candidatesIn(
  selection: Selection<Assessment>,
  labels: Labels,
  query: PickQuery,
  policy: Policy,
): Candidates {
  const { index } = selection
  const slots = selection.slots()
  return {
    count: slots.length,
    scored: index.atLeast(slots, 0).length,
    at: (place) => index.rowAt(slots[place] as number),
    leaders: leadersOf(index, slots, query, policy),
    mostPromising: (count, isKept) => bestIn(selection, 'optimistic', count, isKept),
    newest: (count) => bestIn(selection, 'declared', count),
    cheapest: (isKept) =>
      bestIn(selection, 'cost', slots.length, (row) => row.cost_per_call_usd !== null && isKept(row)),
    find(id) {
      const slot = labels.slotOf(id) ?? -1
      const row = index.rowAt(slot)
      return row && { row, isCandidate: selection.has(slot) }
    },
  }
}

/** The ranking's first, but with the unavailable after all the others. */
function leadersOf(index: RankingIndex<Assessment>, slots: Int32Array, query: PickQuery, policy: Policy): Assessment[] {
  const order = (some: Int32Array): Assessment[] => orderOf(index, some, query, policy, LEADERS)
  if (index.downCount === 0) return order(slots)
  const possible = (query.strategy ?? 'quality') === 'quality' ? slots.subarray(0, LEADERS + index.downCount) : slots
  const available = order(possible.filter((slot) => !bitAt(index.down, slot)))
  if (available.length === LEADERS) return available
  return [...available, ...order(possible.filter((slot) => bitAt(index.down, slot)))].slice(0, LEADERS)
}

function bestIn(
  selection: Selection<Assessment>,
  column: Shortlisted,
  count: number,
  isKept?: (row: Assessment) => boolean,
): Assessment[] {
  const { index } = selection
  const slots = index.sortedBy(column)
  const rows: Assessment[] = []
  for (let position = 0; position < slots.length && rows.length < count; position++) {
    const slot = slots[position] as number
    if (selection.has(slot) && (!isKept || isKept(index.rowAt(slot)))) rows.push(index.rowAt(slot))
  }
  return rows
}
