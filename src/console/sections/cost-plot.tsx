import type { VNode } from 'preact'
import { useLocation } from 'preact-iso/router'
import type { Input, Reply } from '../../protocol/routes/index.ts'
import type { CostRow } from '../../protocol/routes/ranking-views.ts'
import { scaleInWords } from '../../protocol/text/meanings.ts'
import { plural } from '../../protocol/text/words.ts'
import { useDelegateAddress } from '../addresses.ts'
import { cost, count, moment, score } from '../format.ts'
import { Chart } from '../parts/chart.tsx'
import { Legend } from '../parts/legend.tsx'
import { Pill } from '../parts/pills.tsx'
import { Empty, Notes } from '../parts/states.tsx'
import { RankingTable } from './ranking-table.tsx'

type Props = { costs: Reply<'costs'>; filters: Input<'costs'> }

const LISTED = 25

function Pick({ costs: { pick, good_enough }, filters: { skill } }: Props): VNode {
  const addressOf = useDelegateAddress(skill)
  return (
    <p class="lede">
      Good enough is a trust of {score(good_enough)} or more.{' '}
      {pick ? (
        <>
          The cheapest that is good enough is <a href={addressOf(pick.delegate_id)}>{pick.delegate_id}</a>, with{' '}
          {score(pick.trust_score)} at {cost(pick.cost_per_call_usd)} a call.
        </>
      ) : (
        'No delegate that is good enough has a known cost.'
      )}
    </p>
  )
}

function Plotted({ costs, filters: { skill, search } }: Props): VNode {
  const { route } = useLocation()
  const addressOf = useDelegateAddress(skill)
  const { delegates, pick, matches, unbeaten } = costs
  const isPick = (row: CostRow): boolean => row.delegate_id === pick?.delegate_id
  const rows = delegates.filter((row) => search || !row.beaten_by).filter((row, place) => place < LISTED || isPick(row))
  const listable = search ? matches : unbeaten
  const remark = (row: CostRow): VNode | false =>
    isPick(row) ? (
      <Pill tone="good">Cheapest good enough</Pill>
    ) : (
      row.beaten_by !== null && <small>Beaten by {row.beaten_by}</small>
    )
  return (
    <>
      <Chart
        name={`Trust against cost for ${plural(delegates.length, 'delegate')}; the table follows`}
        data={costs}
        draw={({ costChart }, width) => costChart(costs, width, (id) => route(addressOf(id)))}
      />
      <Legend
        of={{
          'No other is as trusted for less': 'dot',
          Beaten: 'dot faint',
          'Good enough': 'dashes warn',
          'Cheapest good enough': 'ring warn',
        }}
      />
      <h2>
        {search ? 'Found by the search' : 'The best for their cost'}{' '}
        {rows.length < listable && <small>{`${rows.length} of ${count(listable)}`}</small>}
      </h2>
      <RankingTable skill={skill} rows={rows} remark={remark} />
    </>
  )
}

function Nothing({ costs: { total, priced } }: Props): VNode {
  if (total === 0) return <Empty title="No delegate matches">Try fewer filters.</Empty>
  if (priced > 0) return <Empty title="The search finds no delegate with a known cost" />
  return (
    <Empty title="No delegate here has both a trust score and a known cost">
      Costs come from observations and attestations, never from a delegate's own card.
    </Empty>
  )
}

export function CostPlot(props: Props): VNode {
  const { delegates, total, priced, matches, scale, notes } = props.costs
  return (
    <>
      <Notes notes={notes} />
      {priced > 0 && <Pick {...props} />}
      {matches > 0 ? <Plotted {...props} /> : <Nothing {...props} />}
      <p class="about">
        Trust and cost are known for {count(priced)} of {plural(total, 'delegate')}, as of {moment(props.costs)}.{' '}
        {delegates.length < matches && `The chart shows ${delegates.length} of them. `}
        {scale && scaleInWords(scale)}
      </p>
    </>
  )
}
