// Which delegates pass a query's filters.
import { quote } from '../../protocol/errors.ts'
import type { Filters } from '../../protocol/rankings.ts'
import { CLAIM_TYPES } from '../../protocol/values.ts'
import { acceptsWorkFrom } from '../../state/parties/parties.ts'
import type { Party } from '../../state/rows.ts'
import type { Assessment } from './assess.ts'
import { isIndependent } from './dossier.ts'
import { costOf, latencyOf, trustOf } from './order.ts'

type Given = Required<Omit<Filters, 'skill' | 'strategy'>>

const isAttested = ({ dossier }: Assessment, member: 'issuer' | 'benchmark', name: string): boolean =>
  dossier.readings.some((reading) => reading.attestation?.[member] === name && isIndependent(reading))

/** In the order in which they are blamed for an empty pool. */
const TESTS: { [Name in keyof Given]: (row: Assessment, given: Given[Name]) => boolean } = {
  delegates: ({ delegate_id }, ids) => ids.includes(delegate_id),
  trust_domain: ({ dossier }, domain) => acceptsWorkFrom(dossier.delegate, domain),
  issuer: (row, name) => isAttested(row, 'issuer', name),
  benchmark: (row, name) => isAttested(row, 'benchmark', name),
  min_claim_type: ({ tier }, least) => tier >= CLAIM_TYPES.indexOf(least),
  min_trust: (row, least) => trustOf(row) >= least,
  max_cost_usd: (row, most) => costOf(row) <= most,
  max_latency_ms: (row, most) => latencyOf(row) <= most,
}
const NAMES = Object.keys(TESTS) as (keyof Given)[]

function narrow<Name extends keyof Given>(rows: Assessment[], name: Name, filters: Partial<Given>): Assessment[] {
  const [test, given] = [TESTS[name], filters[name]]
  return given === undefined ? rows : rows.filter((row) => test(row, given as Given[Name]))
}

export const select = (ranked: Assessment[], filters: Filters): Assessment[] =>
  NAMES.reduce((rows, name) => narrow(rows, name, filters), ranked)

/** Routers and delegates work in their own trust domain unless they name another. */
export function withDomain<F extends Filters>(filters: F, asker: Party): F {
  const works = asker.role === 'router' || asker.role === 'delegate'
  return works && filters.trust_domain === undefined ? { ...filters, trust_domain: asker.trust_domain } : filters
}

/** Names the filter that left no delegate, given that none passes them all. */
export function explainEmpty(ranked: Assessment[], filters: Filters): string {
  let left = ranked
  for (const name of ranked.length > 0 ? NAMES : []) {
    const kept = narrow(left, name, filters)
    if (kept.length === 0)
      return `${name} ${quote(filters[name])} rules out ${theLast(left.length)} for ${quote(filters.skill)}`
    left = kept
  }
  return `no active delegate has the skill ${quote(filters.skill)}`
}

export const theLast = (count: number): string => (count === 1 ? 'the last delegate' : `the last ${count} delegates`)
