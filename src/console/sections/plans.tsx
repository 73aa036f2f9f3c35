// Cascades: what trying cheaper delegates first would solve and cost.
import { Fragment, type VNode } from 'preact'
import { DEFAULT_MISS_RATE, type PlanFigures } from '../../protocol/rankings.ts'
import type { Input } from '../../protocol/routes/index.ts'
import type { Plans as Answer } from '../../protocol/routes/routing.ts'
import { isSamePlan, notablePlans, savingInWords } from '../../protocol/text/plans.ts'
import { useQuery } from '../addresses.ts'
import { hasCode } from '../errors.ts'
import { cost, solved } from '../format.ts'
import { useReply } from '../load.ts'
import { Chart } from '../parts/chart.tsx'
import { AMOUNT, SCORE } from '../parts/fields.tsx'
import { Filter } from '../parts/filter.tsx'
import { Card, Disclosure } from '../parts/layout.tsx'
import { Legend } from '../parts/legend.tsx'
import { DelegateLink } from '../parts/links.tsx'
import { Pill } from '../parts/pills.tsx'
import { Loaded, Notes } from '../parts/states.tsx'
import { Table } from '../parts/table.tsx'
import { useRefresh } from '../refresh.ts'
import { useViewer } from '../viewer.ts'

function Frontier({ of }: { of: Answer }): VNode {
  const { skill, plans, leader, chosen, notes } = of
  const saving = savingInWords(of)
  const steps = (plan: PlanFigures): VNode => (
    <>
      {plan.steps.map((id, place) => (
        <Fragment key={id}>
          {place > 0 && ' → '}
          <DelegateLink id={id} skill={skill} />
        </Fragment>
      ))}{' '}
      {isSamePlan(plan, chosen) && <Pill tone="good">Chosen</Pill>}
      {isSamePlan(plan, leader) && <Pill tone="info">The leader alone</Pill>}
    </>
  )
  const table = (name: string, rows: PlanFigures[]): VNode => (
    <Table
      name={name}
      rows={rows}
      columns={[
        ['Steps', steps, 'lead'],
        ['Solves', ({ success }) => solved(success), 'number'],
        ['Cost of a task', ({ cost_usd }) => cost(cost_usd), 'number'],
      ]}
    />
  )
  const isMain = (plan: PlanFigures): boolean => isSamePlan(plan, chosen) || isSamePlan(plan, leader)
  const notable = notablePlans(of)
  const others = notable.filter((plan) => !isMain(plan))
  return (
    <>
      <Notes notes={notes} />
      {saving && <p class="lede">{saving}</p>}
      {table('The chosen plan and the leader', notable.filter(isMain))}
      {plans.length > 0 && (
        <>
          <Chart
            name="The tasks that each plan solves, against its cost; the figures follow"
            data={of}
            draw={({ plansChart }, width) => plansChart(of, width)}
          />
          <Legend of={{ Cascade: 'dot', 'Single delegate': 'dot info', Chosen: 'ring warn' }} />
        </>
      )}
      {others.length > 0 && <Disclosure title="Show other plans">{table('Other plans', others)}</Disclosure>}
    </>
  )
}

function Planned({ filters }: { filters: Omit<Input<'plans'>, 'miss_rate' | 'budget_usd'> }): VNode {
  const { miss_rate, budget_usd } = useQuery().query
  const load = useReply('plans', { ...filters, miss_rate, budget_usd } as Input<'plans'>)
  useRefresh(load.reload)
  if (hasCode(load.error, 'EMPTY_POOL')) return <p>No delegate matches, so there is no plan.</p>
  return (
    <>
      <div class="fields">
        <Filter
          name="miss_rate"
          title="Wrong outputs that your check passes"
          hint="A share from 0 to 1. Use 0 for a test suite."
          input={{ ...SCORE, placeholder: String(DEFAULT_MISS_RATE) }}
        />
        <Filter
          name="budget_usd"
          title="Budget for a task ($)"
          hint="Without one, a plan must match the leader."
          input={AMOUNT}
        />
      </div>
      <Loaded load={load}>{(answer) => <Frontier of={answer} />}</Loaded>
    </>
  )
}

export function Plans({ filters: { search, strategy, as_of, ...filters } }: { filters: Input<'costs'> }): VNode {
  const { party } = useViewer()
  const obstacle = !party
    ? 'Sign in to see them.'
    : as_of && 'They are made only for today, so clear the date to see them.'
  return (
    <Card
      title="Plans"
      about="A cascade calls its steps in order, and stops at the first output that your check accepts. Plans follow the filters, but not the search."
    >
      {obstacle ? <p>{obstacle}</p> : <Planned filters={filters} />}
    </Card>
  )
}
