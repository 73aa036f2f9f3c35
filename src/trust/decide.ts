// A decision: narrows the pool, picks, and names fallbacks.
import { fail, quote } from '../protocol/errors.ts'
import type { DecisionQuery } from '../protocol/rankings.ts'
import type { SkillState } from '../state/evidence.ts'
import type { Party } from '../state/parties.ts'
import type { Assessment } from './assess.ts'
import { drawOne, type Pick, pickFrom, reasonFor } from './choose.ts'
import { firstOf, meritsOf, rowAt } from './order.ts'
import type { Pool } from './pool.ts'
import { explainEmpty, type Selection, select, theLast } from './select.ts'
import { LIVE } from './sources.ts'

const FALLBACKS = 3
/** Prices that differ by less than this share are the same. */
const SAME_PRICE = 0.02

export interface Candidate {
  delegate_id: string
  quality: { low: number } | null
  cost_per_call_usd: number | null
  latency_ms: number | null
}

export interface ChoiceContext {
  time: number
  asker: Party
  /** 32 bytes. */
  seed: Uint8Array
  /** The contract's bound that rules a candidate out, if one does. */
  excludes?: (candidate: Candidate) => string | undefined
}

export interface Choice {
  delegate_id: string
  fallbacks: string[]
  basis: string
  reason: string
  /** The pick's trust score, or 0 if it has none. */
  low: number
}

export function decide(pool: Pool, query: DecisionQuery, context: ChoiceContext): Choice {
  const selection = admit(pool, query, context)
  const { board } = selection
  const candidates = Array.from(selection.slots, (slot) => rowAt(board, slot))
  const { order, merits } = orderOf(pool, selection, query, candidates)
  const leader = order[0] as Assessment
  const meritOf = ({ delegate_id }: Assessment): number => merits[pool.boards.slotOf(delegate_id) as number] as number
  const { strategy = 'quality' } = query
  const bargain = meritOf(leader) - SAME_PRICE * Math.abs(meritOf(leader))

  let pick: Pick = { row: leader, basis: 'best' }
  if (candidates.every(({ quality, uptime }) => !quality && uptime === 1)) {
    pick = { row: drawOne(candidates, context.seed) as Assessment, basis: 'even' }
  } else if (query.explore !== false) {
    pick = pickFrom({
      candidates,
      leader,
      strategy,
      isAsThrifty: (row) => strategy === 'quality' || meritOf(row) >= bargain,
      ease: pool.difficulties.easeOf(pool.sources.scale(LIVE, pool.sources.ownerOf(context.asker))),
      isWatched: (pool.state.skills.get(pool.skill) as SkillState).reports > 0,
      owner: pool.sources.ownerOf(context.asker),
      isUnlinked: (family) =>
        pool.difficulties.unlinked.families.length > 0 &&
        pool.difficulties.islandOf(family) !== pool.difficulties.islandOf(leader.prospect.family ?? LIVE),
      policy: pool.policy,
      seed: context.seed,
    })
  }
  const { row, basis } = pick
  const fallbacks = order.filter((other) => other !== row).slice(0, FALLBACKS)
  return {
    delegate_id: row.delegate_id,
    fallbacks: fallbacks.map(({ delegate_id }) => delegate_id),
    basis,
    reason: reasonFor(basis),
    low: row.quality?.low ?? 0,
  }
}

function admit(pool: Pool, query: DecisionQuery, { asker, excludes }: ChoiceContext): Selection {
  const selection = select(pool, query, asker)
  const { board } = selection
  if (selection.slots.length === 0) fail('EMPTY_POOL', explainEmpty(pool, query, asker))
  const narrow = (isKept: (row: Assessment) => boolean, blame: () => string): void => {
    const { slots } = selection
    let kept = 0
    for (const slot of slots) if (isKept(rowAt(board, slot))) slots[kept++] = slot
    if (kept === 0) fail('EMPTY_POOL', `${blame()} rules out ${theLast(slots.length)} for ${quote(query.skill)}`)
    selection.slots = slots.subarray(0, kept)
  }
  if (query.exclude) {
    const excluded = new Set(query.exclude)
    narrow(
      ({ delegate_id }) => !excluded.has(delegate_id),
      () => 'exclude',
    )
  }
  if (excludes) {
    const bounds = (): Set<unknown> => new Set(Array.from(selection.slots, (slot) => excludes(rowAt(board, slot))))
    narrow(
      (row) => excludes(row) === undefined,
      () => `the contract (${[...bounds()].sort().slice(0, 5).join('; ')})`,
    )
  }
  return selection
}

/** The ranking's first few, but with the unavailable after all the others. */
function orderOf(
  pool: Pool,
  selection: Selection,
  query: DecisionQuery,
  candidates: Assessment[],
): { order: Assessment[]; merits: Float64Array } {
  const { board, slots } = selection
  const isUp = (slot: number): boolean => rowAt(board, slot).uptime === 1
  const groups = candidates.every(({ uptime }) => uptime === 1)
    ? [slots]
    : [slots.filter((slot) => !isUp(slot)), slots.filter(isUp)]
  let order: number[] = []
  let merits: Float64Array = board.trust
  for (const group of groups) {
    const part = { ...selection, slots: group }
    merits = meritsOf(part, query, pool.policy)
    order = [...firstOf(part, merits, FALLBACKS + 1), ...order]
  }
  return { order: order.map((slot) => rowAt(board, slot)), merits }
}
