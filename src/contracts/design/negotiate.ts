// Negotiation (one offer against a trust budget) and auctions (several offers against each other).
import { ANYONE, PERIODS } from '../../protocol/contracts.ts'
import { quote, within } from '../../protocol/errors.ts'
import { AMOUNT_PLACES, coverageOf, type Excess, excesses, GRANT_PLACES, intersectBounds } from '../document/bounds.ts'
import type { Contract, TrustBudget } from '../document/model.ts'
import { valueAt } from '../document/paths.ts'
import { readContract } from '../document/read.ts'
import { exposuresOf, termsOf, tightestExposure } from '../document/terms.ts'
import { impliedExposure } from '../rules/exposure.ts'
import { checkUsable } from '../rules/usage.ts'

export type Negotiation =
  { outcome: 'accept' | 'counter'; contract: Contract; reasons: Excess[] } | { outcome: 'decline'; reasons: Excess[] }

function expiryObjections(contract: Contract, now: number): Excess[] {
  return checkUsable(termsOf(contract), now).map(({ code }) => ({
    place: code === 'contract_expired' ? 'meta.expires' : 'deadline',
    reason: 'has passed',
  }))
}

function beyondBudget(offer: Contract, budget: TrustBudget): Excess[] {
  const thin = (budget.verification?.verification_methods ?? [])
    .filter(({ method, coverage }) => (coverageOf(offer, method) ?? 0) < coverage)
    .map(({ method, coverage }) => ({
      place: 'verification.verification_methods',
      reason: `${method} must cover at least ${coverage}`,
    }))
  return [...excesses(offer, budget), ...thin]
}

/** Accepts an offer that is within the budget. Otherwise counters with the offer cut down to it, if that is allowed. */
export function negotiate(offer: Contract, budget: TrustBudget, now: number): Negotiation {
  const expired = expiryObjections(offer, now)
  if (expired.length > 0) return { outcome: 'decline', reasons: expired }
  const reasons = beyondBudget(offer, budget)
  if (reasons.length === 0) return { outcome: 'accept', contract: offer, reasons }
  const obstacles = offer.meta?.renegotiation_allowed
    ? expiryObjections(budget, now)
    : [{ place: 'meta.renegotiation_allowed', reason: 'the offer is final' }]
  if (obstacles.length > 0 || reasons.some(({ incomparable }) => incomparable)) {
    return { outcome: 'decline', reasons: [...reasons, ...obstacles] }
  }
  // A counter-offer is a different contract, so it must not keep the offer's id.
  const unnamed = { ...offer, contract_id: undefined, meta: { ...offer.meta, contract_id: undefined } }
  return { outcome: 'counter', contract: readContract(intersectBounds(unnamed, offer, budget)), reasons }
}

export interface AuctionRules {
  /** A ranking's `delegates`. Quality comes from here, never from the bid. */
  evidence: readonly { delegate_id: string; trust_score?: number | null; quality?: { low: number } | null }[]
  /** A bidder is capable when its `quality.low` reaches this. */
  min_quality: number
  budget?: TrustBudget
  now: number
}

interface Bidder {
  /** The bid's position. */
  bid: number
  delegate_id: string
}

export interface Auction {
  /** The capable bids, least trust first. The first is the winner. */
  ranked: (Bidder & { quality_low: number; contract: Contract })[]
  excluded: (Bidder & { reason: string })[]
}

/** The trust that a bid asks, in order of weight: exposure from the longest period down, grants, resources. */
function requestedTrust(bid: Contract): number[] {
  const exposure = termsOf(bid).max_ete
  const grants = GRANT_PLACES.map((place) => (valueAt(bid, place) ?? [ANYONE]) as string[])
  return [
    ...PERIODS.toReversed().map((period) => impliedExposure(exposure, period)),
    grants.filter((names) => names.includes(ANYONE)).length,
    grants.reduce((count, names) => count + (names.includes(ANYONE) ? 0 : new Set(names).size), 0),
    -new Set(bid.trust_bounds?.max_information?.does_not_see).size,
    ...AMOUNT_PLACES.map((place) => (valueAt(bid, place) ?? Number.POSITIVE_INFINITY) as number),
  ]
}

function compare(a: (number | string)[], b: (number | string)[]): number {
  const at = a.findIndex((value, index) => value !== b[index])
  return at < 0 ? 0 : (a[at] as number) < (b[at] as number) ? -1 : 1
}

/** Each bid is a contract that names its bidder as the delegatee. Ties go to the better evidence, then by id. */
export function auction(bids: readonly Contract[], { evidence, min_quality, budget = {}, now }: AuctionRules): Auction {
  const independent = evidence.filter(({ trust_score }) => trust_score !== null)
  const lows = new Map(independent.map(({ delegate_id, quality }) => [delegate_id, quality?.low]))
  const result: Auction = { ranked: [], excluded: [] }
  bids.forEach((contract, bid) => {
    const delegate_id = contract.parties?.delegatee ?? ANYONE
    const exclude = (reason: string): void => void result.excluded.push({ bid, delegate_id, reason })
    const quality_low = lows.get(delegate_id)
    const [objection] = [...expiryObjections(contract, now), ...beyondBudget(contract, budget)]
    if (delegate_id === ANYONE) exclude('parties.delegatee: must name the bidder')
    else if (quality_low === undefined) exclude(`there is no independent evidence about ${quote(delegate_id)}`)
    else if (!(quality_low >= min_quality)) exclude(`its quality.low of ${quality_low} is under ${min_quality}`)
    else if (objection) exclude(`${objection.place}: ${objection.reason}`)
    else result.ranked.push({ bid, delegate_id, quality_low, contract })
  })
  // Refuses a mix of currencies.
  within('bids', () => tightestExposure(result.ranked.flatMap(({ contract }) => exposuresOf(contract))))
  const keyed = result.ranked.map((one) => ({
    one,
    key: [...requestedTrust(one.contract), -one.quality_low, one.delegate_id],
  }))
  return { ...result, ranked: keyed.sort((a, b) => compare(a.key, b.key)).map(({ one }) => one) }
}
