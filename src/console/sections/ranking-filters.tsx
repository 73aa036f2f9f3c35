// A ranking's filters, which the address holds under the API's own names.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Input } from '../../protocol/routes/index.ts'
import { asOf } from '../../protocol/text/dates.ts'
import { CLAIM_TYPES } from '../../protocol/values.ts'
import { type Query, to, useQuery } from '../addresses.ts'
import { count } from '../format.ts'
import { TIERS } from '../glossary.ts'
import { useReply } from '../load.ts'
import { AMOUNT, type FieldSpec, type Option, SCORE } from '../parts/fields.tsx'
import { Filter, SearchFilter } from '../parts/filter.tsx'

const ORDERS: Option[] = [
  ['', 'Most trusted'],
  ['cost', 'Cheapest that is good enough'],
  ['latency', 'Fastest that is good enough'],
  ['balanced', 'Balanced'],
]

const TIER_OPTIONS = CLAIM_TYPES.map((tier, place): Option => (place === 0 ? ['', 'Any'] : [tier, TIERS[tier][0]]))

const MORE: FieldSpec[] = [
  { name: 'strategy', title: 'Order', options: ORDERS },
  { name: 'min_claim_type', title: 'Evidence at least', options: TIER_OPTIONS },
  { name: 'min_trust', title: 'Trust at least', input: SCORE },
  { name: 'max_cost_usd', title: 'Cost at most ($)', input: AMOUNT },
  { name: 'max_latency_ms', title: 'Latency at most (ms)', input: AMOUNT },
  { name: 'issuer', title: 'Issuer' },
  { name: 'benchmark', title: 'Benchmark' },
  { name: 'trust_domain', title: 'Trust domain' },
]

/** Values go as they stand in the address, and the registry names any that is wrong. */
export function filtersOf(skill: string, query: Query): Input<'leaderboard'> {
  const given = [...MORE.map(({ name }) => name), 'search'].map((name) => [name, query[name] || undefined])
  const trust_domain = query.trust_domain?.trim() || undefined
  return { ...Object.fromEntries(given), skill, trust_domain, as_of: asOf(query.as_of, Date.now()) }
}

type Props = { skill: string; skills: { skill: string; delegates: number }[] }

export function SkillFilter({ skill: chosen, skills }: Props): VNode {
  const options = skills.map(({ skill, delegates }): Option => [skill, `${skill} (${count(delegates)})`])
  if (!options.some(([skill]) => skill === chosen)) options.push([chosen, chosen])
  return <Filter name="skill" title="Skill" options={options} preset={chosen} />
}

export const DateFilter = (): VNode => <Filter name="as_of" title="As of (UTC)" input={{ type: 'date' }} />

function MoreFilters({ skill }: { skill: string }): VNode {
  const { query } = useQuery()
  const { data } = useReply('filterValues', { skill, as_of: asOf(query.as_of, Date.now()) })
  const lists: Record<string, string[]> = { issuer: data?.issuers ?? [], benchmark: data?.benchmarks ?? [] }
  // The address may name one that the list lacks, and the menu must still say what is in force.
  const optionsFor = (name: string): Option[] | undefined =>
    lists[name] && [...new Set(['', ...lists[name], query[name] ?? ''])].map((value) => [value, value || 'Any'])
  return (
    <div class="fields more">
      {MORE.map((field) => (
        <Filter key={field.name} options={optionsFor(field.name)} {...field} />
      ))}
    </div>
  )
}

export function RankingFilters(props: Props): VNode {
  const { query } = useQuery()
  const active = MORE.filter(({ name }) => query[name]).length
  const [isOpen, setOpen] = useState(active > 0)
  return (
    <div class="stack">
      <div class="filters">
        <SkillFilter {...props} />
        <SearchFilter placeholder="Part of an id" />
        <DateFilter />
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Filters{active > 0 && ` (${active})`}
        </button>
        {(active > 0 || query.search || query.as_of) && (
          <a class="button quiet" href={to.rankings({ skill: props.skill, view: query.view })}>
            Clear
          </a>
        )}
      </div>
      {isOpen && <MoreFilters skill={props.skill} />}
    </div>
  )
}
