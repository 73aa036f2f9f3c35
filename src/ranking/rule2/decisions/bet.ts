// A decision that may explore. It draws one stake for all candidates, and takes the highest expectile at that stake.
import ln from '@stdlib/math-base-special-ln'
import { clamp } from '../arithmetic.ts'
import { CROWD, DOUBT, NEWCOMER, OWN_ONLY, SETTLED, SHORTLIST, STAKE, STRANGER, THIN } from '../constants.ts'
import type { Assessment } from '../scores/assess.ts'
import { type Belief, type SourceSet, STAKES } from './belief.ts'
import { type Candidates, type DecisionContext, isFallback, looksAtPrices, mayTry } from './context.ts'
import { draw, drawPlace } from './draws.ts'
import { fallbackLifts } from './fallbacks.ts'
import { recoveryOf, shareAt } from './router-trends.ts'

export interface Pick {
  row: Assessment
  basis: 'best' | 'equal' | 'expected' | 'explore' | 'check' | 'retry' | 'even'
}

/** How candidates are compared: on which sources, and each at which of `STAKES`. */
interface Comparison {
  sourceSet: SourceSet
  levelOf(row: Assessment): number
  /** When the safe pick recovered. Others that were failing then may have had the same cause, so each is due a retry. */
  clearedAt: number
}

const CAUTIOUS: Comparison = { sourceSet: 'everybody', levelOf: () => 0, clearedAt: 0 }

/** The place in `STAKES` that is nearest to `stake`, leaving out the cautious one. */
const levelAt = (stake: number): number => clamp(Math.round(1 + ln(stake) / Math.LN2), 1, STAKES.length - 1)

/** Judged by its latest results alone, without allowing for recovery since. */
export const hasFallen = ({ trends }: { trends: Belief['trends'] }): boolean => shareAt(trends, 0) < 0.5

export function bet(candidates: Candidates, context: DecisionContext): Pick {
  const { query, seed, unscored, patience, beliefOf } = context
  const { leaders, count } = candidates
  const leader = leaders[0] as Assessment
  const isRival = looksAtPrices(query) ? (row: Assessment): boolean => undercuts(row, leader, context) : undefined
  const promising = candidates.mostPromising(SHORTLIST, isRival)
  const oneOf = (rows: Assessment[]): Assessment => rows[drawPlace(seed, 'tie', 0, rows.length)] as Assessment

  // The safe pick, which needs nobody to report on it.
  const known = [...leaders, candidates.at(0), ...(isRival ? [] : promising)].filter(
    (row) => beliefOf(row, 'everybody').weight > 0,
  )
  const anyone = candidates.at(drawPlace(seed, 'anyone', 0, count))
  if (known.length === 0 && beliefOf(anyone, 'everybody').trends.length === 0) return { row: anyone, basis: 'even' }
  const safest = highest(known, leaders, context, CAUTIOUS)
  const safe = known.length > 0 ? oneOf(safest) : leader
  const asSafe = (row: Assessment): Pick => ({
    row,
    basis: row === leader ? 'best' : safest.includes(leader) ? 'equal' : 'expected',
  })

  if (unscored() > patience) return asSafe(safe)

  const meets = (tried: number): boolean => meetsStrangers(seed, beliefOf(safe, 'everybody').weight, tried)
  const newcomers = (meets(0) ? candidates.newest(NEWCOMER.count) : []).filter(
    (row) => beliefOf(row, 'everybody').weight <= NEWCOMER.tasks,
  )
  const comparison = drawComparison(context, safe, newcomers)
  const isKnown = (row: Assessment): boolean => beliefOf(row, comparison.sourceSet).weight > 0
  const rivals = [
    ...promising.filter(isKnown),
    ...newcomers,
    ...(isKnown(anyone) || meets(context.unattestedTried) ? [anyone] : []),
  ]
  const rows = [...leaders.filter(isKnown), ...rivals.filter((row) => isRival?.(row) ?? true)].filter((row) =>
    mayTry(row, context),
  )
  const boldest = highest([safe, candidates.at(0), ...rows], leaders, context, comparison, isRival)
  const row = boldest.includes(safe) && isKnown(safe) ? safe : oneOf(boldest)
  if (row === safe || row === leader) return asSafe(row)

  if (hasFallen(beliefOf(row, comparison.sourceSet))) return { row, basis: 'retry' }
  const onAllSources = (): Assessment[] =>
    highest([safe, row], leaders, context, { ...comparison, sourceSet: 'everybody' }, isRival)
  return { row, basis: comparison.sourceSet === 'everybody' || onAllSources().includes(row) ? 'explore' : 'check' }
}

function drawComparison(
  { policy, seed, reports, unattestedTried, beliefOf }: DecisionContext,
  safe: Assessment,
  newcomers: Assessment[],
): Comparison {
  const drawnShare = reports > 0 ? draw(seed, 'sourceSet') : 1
  const sourceSet = drawnShare < OWN_ONLY ? 'own' : drawnShare < OWN_ONLY + DOUBT.share ? 'doubting' : 'everybody'
  const usual = policy.exploration_budget * STAKE
  const drawn = levelAt(usual / (1 + unattestedTried / CROWD) / Math.sqrt(Math.sqrt(draw(seed, 'stake'))))
  const [ofStranger, ofNewcomer] = [levelAt(usual * STRANGER), levelAt(usual * NEWCOMER.stakes)]
  return {
    sourceSet,
    clearedAt: recoveryOf(beliefOf(safe, 'everybody').trends),
    levelOf: (row) =>
      newcomers.includes(row) ? Math.max(drawn, ofNewcomer) : beliefOf(row, sourceSet).weight > 0 ? drawn : ofStranger,
  }
}

/** Whether to look at untried delegates: less often the better the safe pick is known, and the more have been `tried`. */
export function meetsStrangers(seed: Uint8Array, safeWeight: number, tried: number): boolean {
  const settled = 1 + safeWeight / SETTLED
  const crowd = (settled * tried) / (2 * CROWD)
  return draw(seed, 'crowd') * (settled + crowd * crowd) < 1
}

/** Whether `row` would come before the leader under a strategy that looks at prices, if it proved good enough. */
function undercuts(row: Assessment, leader: Assessment, { query: { strategy }, askerId }: DecisionContext): boolean {
  // A call may tell an unknown price, unless the asker's earlier calls have not.
  const isUntried = (): boolean =>
    row.weight <= THIN || !row.subject.records.some(({ reporter }) => reporter === askerId)
  const isLower = (price: 'cost_per_call_usd' | 'latency_ms'): boolean =>
    row[price] === null ? isUntried() : row[price] < (leader[price] ?? Number.POSITIVE_INFINITY)
  const isCheaper = strategy !== 'latency' && isLower('cost_per_call_usd')
  const isFaster = strategy !== 'cost' && isLower('latency_ms')
  // Under `balanced`, one that is trusted as much has already lost on its prices.
  const mayGain = strategy !== 'balanced' || row.isDown || (row.quality?.low ?? 0) < (leader.quality?.low ?? 0)
  return row !== leader && mayGain && (isCheaper || isFaster)
}

interface Bet {
  row: Assessment
  /** Its rate outside any fall, and as things stand. */
  usual: number
  rate: number
}

const topRate = (bets: Bet[]): number => bets.reduce((top, { rate }) => Math.max(top, rate), 0)

/** Those that tie for the highest rate. Where prices matter, it is among those that come first of the good enough. */
function highest(
  listed: Assessment[],
  leaders: Assessment[],
  context: DecisionContext,
  { sourceSet, levelOf, clearedAt }: Comparison,
  goesFirst?: (row: Assessment) => boolean,
): Assessment[] {
  const { query, policy, index, beliefOf } = context
  const rows = listed.filter((row, place) => listed.indexOf(row) === place)
  const lifts = isFallback(query)
    ? fallbackLifts(
        rows,
        rows.map((row) => beliefOf(row, 'everybody')),
      )
    : undefined
  let bets = rows.map((row, place): Bet => {
    const belief = beliefOf(row, sourceSet)
    const usual = belief.rates[levelOf(row)] as number
    return { row, usual, rate: usual * shareAt(belief.trends, index, clearedAt) * (lifts?.[place] ?? 1) }
  })
  if (looksAtPrices(query)) {
    const top = topRate(bets)
    // With `min_trust` every candidate is good enough, unless it has fallen.
    const good = bets.filter(
      ({ rate, usual }) => rate >= (query.min_trust === undefined ? top : usual) - policy.near_best,
    )
    const turnOf = ({ row }: Bet): number =>
      goesFirst?.(row) ? -1 : leaders.includes(row) ? leaders.indexOf(row) : leaders.length
    const first = Math.min(...good.map(turnOf))
    if (good.length > 0) bets = good.filter((one) => turnOf(one) === first)
  }
  const top = topRate(bets)
  return bets.filter(({ rate }) => rate === top).map(({ row }) => row)
}
