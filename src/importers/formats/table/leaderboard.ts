// What a leaderboard's rows show when they are compared with each other.
import { quote } from '../../../protocol/errors.ts'
import { listed, refuse } from '../../errors.ts'
import { groupsBy } from '../../groups.ts'
import { flag } from '../../options/flags.ts'
import { shortfall } from '../../values/task-set.ts'
import type { Measurement } from '../reader.ts'
import type { Columns } from './columns.ts'
import { textAt } from './table.ts'

export type LeaderboardRow = Measurement & { cells: string[] }
type Total = { count: number; score: number }

function totalOf(rows: Pick<Measurement, 'count' | 'score'>[]): Total {
  const count = rows.reduce((sum, row) => sum + (row.count ?? Number.NaN), 0)
  return { count, score: rows.reduce((sum, row) => sum + row.score * (row.count ?? 0), 0) / count }
}

/** Scores may have been rounded to a whole percentage. */
const agree = (a: number, b: number): boolean => Math.abs(a - b) <= 0.005

/** One row is the total of the others, or a column sorts them into breakdowns that each add up to the same. */
function overlap(rows: [LeaderboardRow, ...LeaderboardRow[]]): boolean {
  if (new Set(rows.map(({ task }) => task)).size < 3) return false
  const [largest, ...others] = rows.toSorted((a, b) => (b.count ?? 0) - (a.count ?? 0)) as typeof rows
  const [whole, rest] = [totalOf([largest]), totalOf(others)]
  const isLarger = whole.count > (others[0]?.count ?? 0)
  if (isLarger && rest.count % whole.count === 0 && agree(whole.score, rest.score)) return true
  return rows[0].cells.some((_, at) => {
    const groups = groupsBy(rows, ({ cells }) => cells[at])
    const [first, ...totals] = groups.map(totalOf) as [Total, ...Total[]]
    const namesDiffer = groupsBy(groups, (group) => group.map(({ task }) => task).sort()).length === groups.length
    const same = totals.every(({ count, score }) => count === first.count && agree(score, first.score))
    return groups.length > 1 && groups.length < rows.length && namesDiffer && same
  })
}

export function checkOverlap(rows: LeaderboardRow[]): void {
  const agents = groupsBy(rows, ({ model, version }) => [model, version]).filter(({ length }) => length > 2)
  if (!agents[0] || !agents.every(overlap)) return
  refuse(
    `the rows ${listed(agents[0].map(({ task }) => task ?? '-'))} overlap, since they add up to the same total in ` +
      `more than one way: choose the total or one breakdown with ${flag('tasks')}`,
  )
}

/** A later row replaces an earlier one only if no column such as "harness" or "split" tells them apart. */
export function checkReruns(rows: LeaderboardRow[], { names, qualifiers }: Columns): void {
  for (const same of groupsBy(rows, ({ model, version, task }) => [model, version, task])) {
    const at = qualifiers.find((at) => same.some(({ cells }) => textAt(cells, at) !== textAt(same[0].cells, at)))
    if (at === undefined) continue
    const name = quote(names[at])
    refuse(
      `${quote(same[0].model ?? 'the delegate')} has rows for ${listed(same.map(({ cells }) => textAt(cells, at)))} in column ${name}. ` +
        `Pass ${flag('versionColumn')} ${name} if they are different versions, or ${flag('benchmarkColumn')} ${name} if ` +
        'they are different benchmarks',
    )
  }
}

/** A benchmark's size is the count that most of its rows give, if there is one. */
export function markPartialRows(rows: LeaderboardRow[]): void {
  for (const benchmark of groupsBy(rows, ({ task }) => task)) {
    const size = groupsBy(benchmark, ({ count }) => count).find(({ length }) => length * 2 > benchmark.length)?.[0]
      .count
    for (const row of benchmark) row.partial = size && row.count ? shortfall(row.count, size) : undefined
  }
}
