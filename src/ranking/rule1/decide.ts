// A decision: narrows the pool, picks, and names fallbacks.
import { fail, quote } from '../../protocol/errors.ts'
import type { PickQuery } from '../../protocol/rankings.ts'
import { CLAIM_TYPES } from '../../protocol/values.ts'
import { ownerOf } from '../../state/parties/parties.ts'
import type { Party } from '../../state/rows.ts'
import type { Choice, ChoiceContext } from '../rule.ts'
import type { Assessment } from './assess.ts'
import { type Picked, pickFrom } from './choose.ts'
import type { Field } from './contenders.ts'
import { observedBy } from './dossier.ts'
import { drawOne } from './draw.ts'
import { type Order, orderOf } from './order.ts'
import { type Pool, rankedFor } from './pool.ts'
import { clockOf } from './projection.ts'
import { explainEmpty, select, theLast } from './select.ts'
import { LIVE, scaleOf } from './sources.ts'

const FALLBACKS = 3
/** Prices that differ by less than this share are the same. */
const SAME_PRICE = 0.02
/** Of a contract's bounds, in a refusal. */
const BOUNDS_NAMED = 5

export function decide(pool: Pool, query: PickQuery, context: ChoiceContext): Choice {
  const candidates = candidatesFor(pool, query, context)
  const order = orderAvailableFirst(pool, candidates, query)
  const leader = order.ordered[0] as Assessment
  let pick: Picked = { row: leader, basis: 'best' }
  if (!leader.quality && !candidates.some(({ isDown }) => isDown)) {
    pick = { row: drawOne(candidates, context.seed) as Assessment, basis: 'even' }
  } else if (query.explore !== false && pool.policy.exploration_budget > 0) {
    pick = pickFrom(fieldOf(pool, context.asker, candidates, order), context.seed)
  }
  const { row, basis } = pick
  const fallbacks = order.ordered.filter((other) => other !== row).slice(0, FALLBACKS)
  return {
    delegate_id: row.delegate_id,
    fallbacks: fallbacks.map(({ delegate_id }) => delegate_id),
    basis,
    low: row.quality?.low ?? 0,
  }
}

function fieldOf(pool: Pool, asker: Party, candidates: Assessment[], { ordered, meritOf }: Order): Field {
  const { difficulties, policy, state, skill } = pool
  const [leader, runnerUp = leader] = ordered as [Assessment, Assessment?]
  const owner = ownerOf(state, asker)
  const island = difficulties.islandOf(leader.prospect.family ?? LIVE)
  const merit = meritOf?.(leader) ?? 0
  const hasIslands = difficulties.unlinked.families.length > 0
  return {
    candidates,
    leader,
    runnerUp,
    isColdStart: Math.max(leader.tier, runnerUp.tier) < CLAIM_TYPES.indexOf('issuer_attested'),
    ownResults: ({ dossier }) => observedBy(owner, dossier),
    ease: difficulties.easeOf(scaleOf(LIVE, owner)),
    isAsThrifty: meritOf && ((row) => meritOf(row) >= merit - SAME_PRICE * Math.abs(merit)),
    isUnlinked: hasIslands ? (family) => difficulties.islandOf(family) !== island : undefined,
    isWatched: clockOf(state, skill).reports > 0,
    policy,
  }
}

/** In order of trust. */
function candidatesFor(pool: Pool, query: PickQuery, { asker, excludes }: ChoiceContext): Assessment[] {
  const ranked = rankedFor(pool, asker)
  let candidates = select(ranked, query)
  if (candidates.length === 0) fail('EMPTY_POOL', explainEmpty(ranked, query))
  const narrow = (isKept: (row: Assessment) => boolean, blame: () => string): void => {
    const kept = candidates.filter(isKept)
    if (kept.length === 0)
      fail('EMPTY_POOL', `${blame()} rules out ${theLast(candidates.length)} for ${quote(query.skill)}`)
    candidates = kept
  }
  if (query.exclude) {
    const excluded = new Set(query.exclude)
    narrow(
      ({ delegate_id }) => !excluded.has(delegate_id),
      () => 'exclude',
    )
  }
  if (excludes) {
    const bounds = (): Set<unknown> => new Set(candidates.map((row) => excludes(row)))
    narrow(
      (row) => excludes(row) === undefined,
      () => `the contract (${[...bounds()].sort().slice(0, BOUNDS_NAMED).join('; ')})`,
    )
  }
  return candidates
}

/** The ranking, but with the unavailable after all the others. */
function orderAvailableFirst({ policy }: Pool, candidates: Assessment[], query: PickQuery): Order {
  const order = (rows: Assessment[]): Order => orderOf(rows, query, policy)
  const down = candidates.filter(({ isDown }) => isDown)
  if (down.length === 0 || down.length === candidates.length) return order(candidates)
  const { ordered, meritOf } = order(candidates.filter(({ isDown }) => !isDown))
  return { ordered: [...ordered, ...order(down).ordered], meritOf }
}
