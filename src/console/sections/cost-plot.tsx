import type { VNode } from 'preact'
import { useLocation } from 'preact-iso/router'
import type { LeaderboardRow } from '../../protocol/routes/console.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { plural } from '../../protocol/text/words.ts'
import { to } from '../addresses.ts'
import type { CostPoint } from '../charts/cost.ts'
import { count } from '../format.ts'
import { useReply } from '../load.ts'
import { Chart } from '../parts/chart.tsx'
import { Legend } from '../parts/legend.tsx'
import { Empty, Loaded } from '../parts/states.tsx'
import { RankingTable } from './ranking-table.tsx'

const PLOTTED = 300

/** Sorts by cost, and marks the Pareto frontier. */
function pointsOf(rows: LeaderboardRow[]): CostPoint[] {
  let best = -1
  return rows
    .flatMap(({ delegate_id: id, quality, cost_per_call_usd: usd }) =>
      quality && usd !== null ? { id, usd, ...quality } : [],
    )
    .sort((a, b) => a.usd - b.usd || b.estimate - a.estimate)
    .map((point) => {
      const isEfficient = point.estimate > best
      best = Math.max(best, point.estimate)
      return { ...point, isEfficient }
    })
}

export function CostPlot({ filters }: { filters: Input<'leaderboard'> }): VNode {
  const { route } = useLocation()
  const { skill } = filters
  // Any ceiling on cost leaves out the delegates whose cost is unknown.
  const load = useReply('leaderboard', { ...filters, max_cost_usd: filters.max_cost_usd ?? 1e15, limit: PLOTTED })
  return (
    <Loaded load={load}>
      {({ delegates, matches }) => {
        const points = pointsOf(delegates)
        if (points.length === 0) {
          return (
            <Empty title="No delegate here has a known cost">
              Costs come from observations and attestations, never from a delegate's own card.
            </Empty>
          )
        }
        const efficient = new Set(points.filter(({ isEfficient }) => isEfficient).map(({ id }) => id))
        const others =
          matches > PLOTTED
            ? `Others of the first ${PLOTTED}, of ${count(matches)} with a known cost`
            : 'Others with a known cost'
        return (
          <>
            <Chart
              name={`Quality against cost for ${plural(points.length, 'delegate')}; the best for their cost are listed below`}
              data={delegates}
              draw={({ costChart }, width) => costChart(points, width, (id) => route(to.delegate(id, { skill })))}
            />
            <Legend of={{ 'None is both cheaper and better': 'dot', [others]: 'dot faint' }} />
            <h2>
              The best for their cost <small>ranked among those whose cost is known</small>
            </h2>
            <RankingTable skill={skill} rows={delegates.filter(({ delegate_id }) => efficient.has(delegate_id))} />
          </>
        )
      }}
    </Loaded>
  )
}
