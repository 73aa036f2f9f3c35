// A decision is a bet: it draws one level of optimism for all candidates, and takes the highest at that level.
import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import type { DecisionQuery } from '../../protocol/rankings.ts'
import { sumOf } from '../collections.ts'
import type { Choice } from '../rule.ts'
import { type Assessment, THIN } from './assess.ts'
import { type Hearing, LEVELS, shareNow } from './belief.ts'
import { FALLBACK_PRIOR, K, SHORTLIST } from './constants.ts'
import type { Occasion } from './occasion.ts'

const FALLBACKS = 3
/** How many of the ranking's first a decision needs: it takes its fallbacks from them. */
export const LEADERS = 2 * (FALLBACKS + 1)

/** The delegates that pass a decision's filters. */
export interface Candidates {
  count: number
  /** How many have a trust score. */
  scored: number
  /** By trust, then id, so those without a score come last. */
  at(place: number): Assessment
  /** The first `LEADERS` under the query's strategy, with the unavailable after all the others. */
  leaders: Assessment[]
  /** The `count` with the highest `promise`, among those that `isKept`. Equals go by trust, then id. */
  mostPromising(count: number, isKept?: (row: Assessment) => boolean): Assessment[]
  /** Of those without a score, the one whose card or enrolment is latest. */
  newest(): Assessment
}

/** The seed's eight words, each as a number between 0 and 1. */
const DRAWS = { patience: 0, level: 1, hearing: 2, crowd: 3, newest: 4, unscored: 5, anyone: 6, tie: 7 }

function draw(seed: Uint8Array, name: keyof typeof DRAWS): number {
  let word = 0
  for (let byte = 0; byte < 4; byte++) word = word * 256 + (seed[4 * DRAWS[name] + byte] as number)
  return (word + 0.5) / 0x1_0000_0000
}

const drawPlace = (seed: Uint8Array, name: keyof typeof DRAWS, from: number, to: number): number =>
  from + Math.floor(draw(seed, name) * (to - from))

export function decide(candidates: Candidates, occasion: Occasion): Choice {
  const { query, policy, seed } = occasion
  const isFallback = query.task_id !== undefined && !!query.exclude?.length
  const asFallbacks = inFallbackOrder(candidates.leaders, occasion)
  const first = (isFallback ? asFallbacks : candidates.leaders)[0] as Assessment
  let [pick, basis] = [first, first === candidates.leaders[0] ? 'best' : 'expected']
  if (query.explore !== false && policy.exploration_budget > 0) [pick, basis] = bet(candidates, occasion, isFallback)
  else if (candidates.scored === 0 && !candidates.leaders.some(({ isDown }) => isDown))
    [pick, basis] = [candidates.at(drawPlace(seed, 'anyone', 0, candidates.count)), 'even']
  const fallbacks = asFallbacks.filter((row) => row !== pick).slice(0, FALLBACKS)
  return { delegate_id: pick.delegate_id, fallbacks: fallbacks.map((row) => row.delegate_id), basis, low: pick.quality?.low ?? 0 }
}

/** How much better than its score promised each has done as the asker's fallback, beside the others. */
function fallbackLifts(rows: Assessment[], { beliefOf }: Occasion): number[] {
  const beliefs = rows.map((row) => beliefOf(row, 'everybody'))
  const promised = beliefs.map(({ fallbacks }, place) => fallbacks * (rows[place]?.quality?.estimate ?? 0.5))
  const usual = (sumOf(beliefs, ({ fallbackSum }) => fallbackSum) + 1) / (sumOf(promised, (sum) => sum) + 1)
  return beliefs.map(({ fallbackSum }, place) => (fallbackSum + FALLBACK_PRIOR) / (usual * (promised[place] as number) + FALLBACK_PRIOR))
}

const looksAtPrices = ({ strategy = 'quality' }: DecisionQuery): boolean => strategy !== 'quality'

function inFallbackOrder(leaders: Assessment[], occasion: Occasion): Assessment[] {
  if (looksAtPrices(occasion.query)) return leaders
  const lifts = fallbackLifts(leaders, occasion)
  if (lifts.every((lift) => lift === 1)) return leaders
  const merits = leaders.map((row, place) => ({ row, merit: row.isDown ? -1 : (row.quality?.low ?? 0) * (lifts[place] as number) }))
  return merits.sort((a, b) => b.merit - a.merit).map(({ row }) => row)
}

/** Whether `row` would come before the leader under a strategy that looks at prices, if it proved good enough. */
function undercuts(row: Assessment, leader: Assessment, { strategy }: DecisionQuery): boolean {
  const isLower = (price: 'cost_per_call_usd' | 'latency_ms'): boolean =>
    row[price] === null ? row.weight <= THIN : row[price] < (leader[price] ?? Number.POSITIVE_INFINITY)
  const isCheaper = strategy !== 'latency' && isLower('cost_per_call_usd')
  const isFaster = strategy !== 'cost' && isLower('latency_ms')
  // Under `balanced`, one that is trusted as much has already lost on its prices.
  const isRival = strategy !== 'balanced' || row.isDown || (row.quality?.low ?? 0) < (leader.quality?.low ?? 0)
  return row !== leader && isRival && (isCheaper || isFaster)
}

function bet(candidates: Candidates, occasion: Occasion, isFallback: boolean): [Assessment, string] {
  const { query, policy, seed, unscored, beliefOf } = occasion
  const { leaders, count, scored } = candidates
  const leader = leaders[0] as Assessment
  const isRival = looksAtPrices(query) ? (row: Assessment): boolean => undercuts(row, leader, query) : undefined
  const promising = candidates.mostPromising(SHORTLIST, isRival)
  const best = (rows: Assessment[], hearing: Hearing, level: number): Assessment[] =>
    highest([...new Set(rows)], candidates, occasion, { hearing, level, isFallback, isRival })
  const oneOf = (rows: Assessment[]): Assessment => rows[drawPlace(seed, 'tie', 0, rows.length)] as Assessment

  // The safe bet, which needs nobody to report on it.
  const known = [...leaders, candidates.at(0), ...(isRival ? [] : promising)].filter((row) => beliefOf(row, 'everybody').isKnown)
  const safest = best(known, 'everybody', 0)
  const anyone = candidates.at(drawPlace(seed, 'anyone', 0, count))
  if (known.length === 0 && beliefOf(anyone, 'everybody').witnesses.length === 0) return [anyone, 'even']
  const safe = known.length > 0 ? oneOf(safest) : leader
  const asSafe = (row: Assessment): [Assessment, string] => [row, row === leader ? 'best' : safest.includes(leader) ? 'equal' : 'expected']

  // Trials that await a score use up exploration: of their delegate soon, and of all of them later.
  const patience = exp(-ln(draw(seed, 'patience')) / 3) - 1
  if (unscored() > K.patience * patience) return asSafe(safe)

  const lot = draw(seed, 'hearing')
  const hearing = occasion.reports === 0 ? 'everybody' : lot < K.ownOnly ? 'own' : lot < K.ownOnly + K.withoutRouters ? 'issuers' : 'everybody'
  const boldness = (policy.exploration_budget / 0.007) * (K.base / (1 + occasion.unattestedTried / K.damp)) * exp(K.growthPower * ln(1 + occasion.reports / K.growth))
  const level = Math.max(1, Math.min(LEVELS.length - 1, Math.round(1 + ((ln(boldness) - K.spread * ln(draw(seed, 'level')))) / Math.LN2)))
  const strangers = [anyone]
  if (scored < count)
    strangers.push(draw(seed, 'newest') < K.newest ? candidates.newest() : candidates.at(drawPlace(seed, 'unscored', scored, count)))
  // The more strangers it has tried, the less the next one is likely to add.
  const crowd = occasion.unattestedTried / K.crowd
  const meetsStrangers = draw(seed, 'crowd') * (1 + crowd * crowd) < 1
  const rivals = [...promising, ...strangers].filter((row) => {
    if (isRival?.(row) === false || unscored(row.delegate_id) > (K.patience * patience) / 2) return false
    return beliefOf(row, hearing).isKnown || (meetsStrangers && (row === strangers.at(-1) || (hearing !== 'everybody' && row === anyone)))
  })
  const steady = leaders.filter((row) => beliefOf(row, hearing).isKnown && unscored(row.delegate_id) <= (K.patience * patience) / 2)
  const boldest = best([safe, ...steady, candidates.at(0), ...rivals], hearing, level)
  const pick = boldest.includes(safe) && beliefOf(safe, hearing).isKnown ? safe : oneOf(boldest)
  if (pick === safe || pick === leader) return asSafe(pick)
  const hasFallen = shareNow(beliefOf(pick, hearing), 0) < 0.5
  return [pick, hasFallen ? 'retry' : hearing !== 'everybody' && !best([safe, pick], 'everybody', level).includes(pick) ? 'check' : 'explore']
}

interface Reading {
  hearing: Hearing
  level: number
  isFallback: boolean
  isRival?: (row: Assessment) => boolean
}

/** Those that tie for the highest rate. Where prices matter, those that come first among the good enough. */
function highest(rows: Assessment[], { leaders }: Candidates, occasion: Occasion, { hearing, level, isFallback, isRival }: Reading): Assessment[] {
  const { query, policy, index, beliefOf } = occasion
  const lifts = isFallback ? fallbackLifts(rows, occasion) : undefined
  let bets = rows.map((row, place) => {
    const belief = beliefOf(row, hearing)
    const usual = belief.rates[level] as number
    return { row, usual, rate: usual * shareNow(belief, index) * (lifts?.[place] ?? 1), turn: 0 }
  })
  if (isRival) {
    const top = Math.max(...bets.map(({ rate }) => rate))
    const good = bets.filter(({ rate, usual }) => rate >= (query.min_trust === undefined ? top : usual) - policy.near_best)
    for (const one of good) one.turn = isRival(one.row) && level > 0 ? -1 : leaders.includes(one.row) ? leaders.indexOf(one.row) : LEADERS
    const first = Math.min(...good.map(({ turn }) => turn))
    if (good.length > 0) bets = good.filter(({ turn }) => turn === first)
  }
  const top = Math.max(...bets.map(({ rate }) => rate))
  return bets.filter(({ rate }) => rate === top).map(({ row }) => row)
}
