// A decision: narrows the pool, picks, and names fallbacks.
import { fail, quote } from '../protocol/errors.ts'
import type { DecisionQuery } from '../protocol/rankings.ts'
import { CLAIM_TYPES } from '../protocol/values.ts'
import type { SkillState } from '../state/evidence.ts'
import type { Party } from '../state/parties.ts'
import type { Assessment } from './assess.ts'
import { type Picked, pickFrom, reasonFor } from './choose.ts'
import type { Field } from './contenders.ts'
import { observedBy } from './dossier.ts'
import { drawOne } from './draw.ts'
import { type Order, orderOf } from './order.ts'
import type { Pool } from './pool.ts'
import { explainEmpty, select, theLast } from './select.ts'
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

/** In order of trust. */
type Candidates = Pick<Field, 'board' | 'slots'>

export function decide(pool: Pool, query: DecisionQuery, context: ChoiceContext): Choice {
  const candidates = admit(pool, query, context)
  const { board, slots } = candidates
  const order = orderAvailableFirst(pool, candidates, query)
  const leader = order.first[0] as Assessment
  let pick: Picked = { row: leader, basis: 'best' }
  if (!leader.quality && (board.down === 0 || !slots.some((slot) => board.rowAt(slot).isDown))) {
    pick = { row: drawOne(board.rowsAt(slots), context.seed) as Assessment, basis: 'even' }
  } else if (query.explore !== false && pool.policy.exploration_budget > 0) {
    pick = pickFrom(fieldOf(pool, context.asker, candidates, order), context.seed)
  }
  const { row, basis } = pick
  const fallbacks = order.first.filter((other) => other !== row).slice(0, FALLBACKS)
  return {
    delegate_id: row.delegate_id,
    fallbacks: fallbacks.map(({ delegate_id }) => delegate_id),
    basis,
    reason: reasonFor(basis),
    low: row.quality?.low ?? 0,
  }
}

function fieldOf(pool: Pool, asker: Party, { board, slots }: Candidates, { first, meritOf }: Order): Field {
  const { difficulties, sources, policy, state, skill } = pool
  const [leader, runnerUp = leader] = first as [Assessment, Assessment?]
  const owner = sources.ownerOf(asker)
  const island = difficulties.islandOf(leader.prospect.family ?? LIVE)
  const merit = meritOf?.(pool.boards.slotOf(leader.delegate_id) as number) ?? 0
  const hasIslands = difficulties.unlinked.families.length > 0
  return {
    board,
    slots,
    leader,
    runnerUp,
    isColdStart: Math.max(leader.tier, runnerUp.tier) < CLAIM_TYPES.indexOf('issuer_attested'),
    ownResults: (row) => observedBy(owner, row, pool),
    ease: difficulties.easeOf(sources.scale(LIVE, owner)),
    isAsThrifty: meritOf && ((slot) => meritOf(slot) >= merit - SAME_PRICE * Math.abs(merit)),
    isUnlinked: hasIslands ? (family) => difficulties.islandOf(family) !== island : undefined,
    isWatched: (state.skills.get(skill) as SkillState).reports > 0,
    policy,
  }
}

function admit(pool: Pool, query: DecisionQuery, { asker, excludes }: ChoiceContext): Candidates {
  const selection = select(pool, query, asker)
  const { board } = selection
  const candidates = { board, slots: selection.slots() }
  if (candidates.slots.length === 0) fail('EMPTY_POOL', explainEmpty(pool, query, asker))
  const narrow = (isKept: (row: Assessment) => boolean, blame: () => string): void => {
    const kept = candidates.slots.filter((slot) => isKept(board.rowAt(slot)))
    if (kept.length === 0)
      fail('EMPTY_POOL', `${blame()} rules out ${theLast(candidates.slots.length)} for ${quote(query.skill)}`)
    candidates.slots = kept
  }
  if (query.exclude) {
    const excluded = new Set(query.exclude)
    narrow(
      ({ delegate_id }) => !excluded.has(delegate_id),
      () => 'exclude',
    )
  }
  if (excludes) {
    const bounds = (): Set<unknown> => new Set(board.rowsAt(candidates.slots).map((row) => excludes(row)))
    narrow(
      (row) => excludes(row) === undefined,
      () => `the contract (${[...bounds()].sort().slice(0, 5).join('; ')})`,
    )
  }
  return candidates
}

/** The ranking's first few, but with the unavailable after all the others. */
function orderAvailableFirst({ policy }: Pool, { board, slots }: Candidates, query: DecisionQuery): Order {
  const order = (some: Int32Array): Order => orderOf(board, some, query, policy, FALLBACKS + 1)
  const isDown = (slot: number): boolean => board.rowAt(slot).isDown
  const up = board.down === 0 ? slots : slots.filter((slot) => !isDown(slot))
  if (up.length === slots.length || up.length === 0) return order(slots)
  const last = order(slots.filter(isDown)).first
  const { first, meritOf } = order(up)
  return { first: [...first, ...last], meritOf }
}
