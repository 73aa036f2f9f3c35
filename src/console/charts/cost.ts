// Trust against cost, and what plans solve against cost.
import { dot, line, pointer, ruleY, type ScaleOptions } from '@observablehq/plot'
import type { Frontier, PlanFigures } from '../../protocol/rankings.ts'
import type { Reply } from '../../protocol/routes/index.ts'
import type { CostRow } from '../../protocol/routes/ranking-views.ts'
import { isSamePlan } from '../../protocol/text/plans.ts'
import { cost, score, solved } from '../format.ts'
import { frame } from './frame.ts'
import { names } from './names.ts'

/** With more points than this, only the unbeaten are named. */
const FEW = 12
const RING = { r: 9, stroke: 'var(--warn)', strokeWidth: 2 }
const POINTED = { r: 7, stroke: 'var(--text)' }

function costAxis(label: string, costs: (number | null)[], width: number): ScaleOptions {
  // A logarithmic scale has no place for what is free.
  const type = costs.includes(0) ? 'sqrt' : 'log'
  return {
    type,
    label,
    ticks: Math.max(4, width / 160),
    tickFormat: type === 'log' ? '$~f' : cost,
    grid: true,
    inset: 20,
  }
}

export function costChart(costs: Reply<'costs'>, width: number, open: (id: string) => void): Element {
  const { delegates, good_enough, pick, matches, priced } = costs
  const isPick = ({ delegate_id }: CostRow): boolean => delegate_id === pick?.delegate_id
  const unbeaten = delegates.filter(({ beaten_by }) => !beaten_by)
  const beaten = delegates.filter(({ beaten_by }) => beaten_by)
  const named = new Set([...delegates.filter(isPick), ...unbeaten, ...(delegates.length <= FEW ? beaten : [])])
  const at = { x: 'cost_per_call_usd', y: 'trust_score' }
  const marks = [
    ruleY([good_enough], { stroke: 'var(--warn)', strokeDasharray: '4 4', strokeWidth: 1.5, className: 'bar' }),
    // A search finds only part of the frontier, and a line through that part would not be the frontier.
    matches === priced && line(unbeaten, { ...at, sort: at.x, curve: 'step-after', stroke: 'var(--accent)' }),
    dot(beaten, { ...at, fill: 'var(--faint)', r: 4, stroke: 'var(--surface)' }),
    dot(unbeaten, { ...at, fill: 'var(--accent)', r: 5, stroke: 'var(--surface)' }),
    dot(delegates.filter(isPick), { ...at, ...RING, className: 'pick' }),
    names([...named], ({ delegate_id }) => delegate_id, width, at),
    dot(delegates, pointer({ ...at, ...POINTED })),
  ].filter((mark) => mark !== false)
  const x = costAxis(
    'Cost per call',
    delegates.map((row) => row.cost_per_call_usd),
    width,
  )
  const y = { label: 'Trust', grid: true, nice: true, ticks: 5, inset: 10 }
  const chart = frame<CostRow>(width, { x, y, marks }, (row) => ({
    x: row.cost_per_call_usd ?? 0,
    lines: [row.delegate_id, `Trust ${score(row.trust_score)} at ${cost(row.cost_per_call_usd)} a call`],
  }))
  chart.addEventListener('click', (event) => {
    // A finger has no hover, so its tap shows the name instead.
    if (chart.value && (event as PointerEvent).pointerType === 'mouse') open(chart.value.delegate_id)
  })
  return chart
}

export function plansChart({ plans, singles, chosen }: Frontier, width: number): Element {
  const cascades = [...plans.filter((plan) => !isSamePlan(plan, chosen)), ...(chosen ? [chosen] : [])].filter(
    ({ steps }) => steps.length > 1,
  )
  const all = [...cascades, ...singles]
  const isChosen = (plan: PlanFigures): boolean => isSamePlan(plan, chosen)
  const nameOf = (plan: PlanFigures): string => (plan.steps.length > 1 ? 'Chosen plan' : (plan.steps[0] as string))
  const at = { x: 'cost_usd', y: 'success' }
  const marks = [
    line(plans, { ...at, curve: 'step-after', stroke: 'var(--accent)' }),
    dot(cascades, { ...at, fill: 'var(--accent)', r: 4, stroke: 'var(--surface)' }),
    dot(singles, { ...at, fill: 'var(--info)', r: 5, stroke: 'var(--surface)' }),
    dot(all.filter(isChosen), { ...at, ...RING, className: 'pick' }),
    names([...cascades.filter(isChosen), ...singles.toSorted((a, b) => b.success - a.success)], nameOf, width, at),
    dot(all, pointer({ ...at, ...POINTED })),
  ]
  const x = costAxis(
    'Mean cost of a task',
    all.map(({ cost_usd }) => cost_usd),
    width,
  )
  const y = { label: 'Tasks solved', grid: true, nice: true, ticks: 5, tickFormat: '~%', inset: 10 }
  return frame<PlanFigures>(width, { x, y, marks, marginLeft: 48 }, ({ steps, success, cost_usd }) => ({
    x: cost_usd ?? 0,
    lines: [steps.join(' → '), `Solves ${solved(success)} at ${cost(cost_usd)} a task`],
  }))
}
