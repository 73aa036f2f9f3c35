// Picks a delegate: usually the first in the ranking, and now and then one that may prove better.
import type { Policy } from '../protocol/policy.ts'
import type { Strategy } from '../protocol/rankings.ts'
import { type Assessment, isUnbeaten } from './assess.ts'
import { draw } from './draw.ts'
import { shift, standardError } from './statistics.ts'

export const K = {
  thin: 20,
  cap: 0.5,
  retry: 1,
  mend: 0.3,
  band: 0.03,
  share: 0.007,
  noise: 0,
  audit: 0.2,
  mixh: 1,
  newest: 0.1,
  prior: 2,
  follow: 0.3,
  doubt: 0.25,
  room: 0.15,
}
Object.assign(K, JSON.parse(globalThis.process?.env.K ?? '{}'))

const REASONS = {
  best: 'It ranks first.',
  equal: 'The evidence cannot tell it from the first in the ranking, so they share the load.',
  explore: 'A trial: its evidence is thin or disputed, and it may be better than the first in the ranking.',
  check: 'A spot check: routers have seldom tried it, and what others say of it may be wrong.',
  retry: 'A retry: it has been failing, and would rank first if it has recovered.',
  even: 'No candidate has independent evidence, so it was drawn evenly.',
}
export type Basis = keyof typeof REASONS

export const reasonFor = (basis: string): string => REASONS[basis as Basis] ?? basis

const [CHANCE, TRIAL, NEWEST, RETRY, EQUAL, SHARE, CHECK] = [0, 1, 2, 3, 4, 5, 6]

export interface Field {
  candidates: Assessment[]
  leader: Assessment
  strategy: Strategy
  /** Whether it is as good a bargain as the leader, under a strategy that looks at prices. */
  isAsThrifty: (row: Assessment) => boolean
  /** The ease of the asker's work, on which trials are costed. */
  ease: number
  /** Whether anyone reports outcomes: without that, a trial teaches nothing. */
  isWatched: boolean
  owner: string
  isUnlinked: (family: string) => boolean
  policy: Policy
  seed: Uint8Array
}

export interface Pick {
  row: Assessment
  basis: Basis
}

/** Draws one evenly. Each row draws its own lot, so their order does not matter. */
export function drawOne(rows: Assessment[], seed: Uint8Array, purpose = TRIAL): Assessment | undefined {
  let drawn: Assessment | undefined
  let lowest = 1
  for (const row of rows) {
    const lot = draw(seed, purpose, row.dossier.delegate.log_index)
    if (lot >= lowest) continue
    lowest = lot
    drawn = row
  }
  return drawn
}

/** The score to expect of it on the asker's work. */
function guessOf({ prospect, uptime }: Assessment, ease: number): number {
  const { mean, weight, prior } = prospect
  return (
    (uptime * (shift(mean, ease) * weight + K.prior * (prior === undefined ? 0.5 : shift(prior, ease)))) /
    (weight + K.prior)
  )
}

const cardOf = ({ dossier }: Assessment): number => (dossier.delegate.card ?? dossier.delegate).log_index
const ownOf = ({ dossier }: Assessment, owner: string) =>
  dossier.readings.find((reading) => reading.owner === owner && !reading.attestation && reading.weight > 0)

export function pickFrom(field: Field): Pick {
  const { candidates, leader, strategy, ease, policy, seed, owner } = field
  const { optimism } = policy
  const expected = guessOf(leader, ease)
  const budget = policy.exploration_budget * expected * Math.min(1, (1 - expected) / K.room)
  if (budget === 0) return { row: leader, basis: 'best' }
  const hopeOf = (mean: number, weight: number): number => (mean * weight + optimism) / (weight + optimism)
  const bar = leader.uptime * hopeOf(shift(leader.prospect.mean, ease), leader.prospect.weight)
  const lapsed: Assessment[] = []
  const equals: Assessment[] = []
  const unchecked: Assessment[] = []
  const doubted: Assessment[] = []
  const unbeaten: Assessment[] = []
  let hopefuls: Assessment[] = []
  let promise = 0
  let newest = leader
  let trialGuess = 0
  const reports = !!ownOf(leader, owner)

  for (const row of candidates) {
    const { lapse, weight, mean, ceiling, family } = row.prospect
    if (cardOf(row) > cardOf(newest)) newest = row
    if (lapse && row !== leader) {
      if (shift(lapse.record, ease) > expected - (strategy === 'quality' ? 0 : policy.near_best)) lapsed.push(row)
      continue
    }
    const unlinked = family !== undefined && field.isUnlinked(family)
    const guess = unlinked ? (mean * 3 + 1) / 5 : guessOf(row, ease)
    if (
      row === leader ||
      (weight > 20 && !row.disputed && field.isAsThrifty(row) && guess > expected - K.band * expected)
    )
      equals.push(row)
    if (row === leader) continue
    const hope = unlinked ? hopeOf(mean, 3) : hopeOf(shift(mean, ease), weight)
    if (hope > bar && (strategy === 'quality' || weight < 30)) {
      if (row.prospect.isUnbeaten && (weight < 30 || unlinked)) unbeaten.push(row)
      const own = K.mixh * hope + guess
      if (own > promise) {
        hopefuls = []
        trialGuess = guess
      }
      if (own >= promise) hopefuls.push(row)
      promise = Math.max(promise, own)
    } else if (strategy === 'quality' && reports) {
      const own = ownOf(row, owner)
      const tried = own?.count ?? 0
      if (own && isUnbeaten(tried, tried * (1 - own.mean)) && own.mean > bar) unbeaten.push(row)
      else if (hopeOf(own?.mean ?? 0, tried) <= bar) continue
      else if (shift(ceiling, ease) > expected) doubted.push(row)
      else if (tried < 10) unchecked.push(row)
    }
  }

  let chance = draw(seed, CHANCE)
  const wins = (probability: number): boolean => {
    chance -= probability
    return chance < 0
  }
  const retry = drawOne(lapsed, seed, RETRY)
  const lapse = retry?.prospect.lapse
  if (retry && lapse && wins(lapse.isMending ? K.mend : Math.min(K.mend, K.retry / (lapse.strikes * lapse.strikes))))
    return { row: retry, basis: 'retry' }
  if (doubted.length && wins(K.doubt)) return { row: drawOne(doubted, seed) as Assessment, basis: 'check' }
  if (unbeaten.length && reports && wins(K.follow))
    return { row: drawOne(unbeaten, seed) as Assessment, basis: 'explore' }

  if (reports && newest !== leader && !newest.quality && newest.prospect.weight <= 1 && wins(K.newest))
    return { row: newest, basis: 'explore' }
  const trial = drawOne(hopefuls, seed)
  if (trial) {
    const cost = Math.max(1e-9, expected - trialGuess)
    const doubt = field.isWatched ? K.thin / (leader.prospect.weight + 1e-9) : 0
    const p = Math.max(Math.min(field.isWatched ? K.cap : 0.05, budget / cost), Math.min(1, doubt * doubt * doubt))
    if (wins(p)) return { row: trial, basis: 'explore' }
  }
  const check = !trial && drawOne(unchecked, seed, CHECK)
  if (check && wins((K.audit * budget) / Math.max(0.2, expected - guessOf(check, ease))))
    return { row: check, basis: 'check' }

  const equal = drawOne(equals, seed, EQUAL) as Assessment
  const gap = expected - guessOf(equal, ease) - K.noise * standardError(expected, equal.prospect.weight)
  return equal !== leader && draw(seed, SHARE) * gap < K.share * expected
    ? { row: equal, basis: 'equal' }
    : { row: leader, basis: 'best' }
}
