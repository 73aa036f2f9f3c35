// A fallback sees the tasks that another delegate failed, so its results there order fallbacks and nothing else.
import { sumOf } from '../collections.ts'
import type { Assessment } from './assess.ts'
import { INHERITED } from './constants.ts'
import { looksAtPrices, type Occasion } from './occasion.ts'
import { shareAt } from './trend.ts'

/** For each row, the asker's results with it as a fallback over those that its score and the others' results predict. */
export function fallbackLifts(rows: Assessment[], { beliefOf }: Occasion): number[] {
  const beliefs = rows.map((row) => beliefOf(row, 'everybody'))
  const promised = beliefs.map(({ fallbacks }, place) => fallbacks * (rows[place]?.quality?.estimate ?? 0.5))
  const usual = (sumOf(beliefs, ({ fallbackSum }) => fallbackSum) + 1) / (sumOf(promised, (sum) => sum) + 1)
  return beliefs.map(
    ({ fallbackSum }, place) => (fallbackSum + INHERITED) / (usual * (promised[place] as number) + INHERITED),
  )
}

/** Under `quality`, the leaders by their trust, their lift and what their latest results leave of their worth. */
export function inFallbackOrder(leaders: Assessment[], occasion: Occasion): Assessment[] {
  if (looksAtPrices(occasion.query)) return leaders
  const shares = fallbackLifts(leaders, occasion).map((lift, place) => {
    const { witnesses } = occasion.beliefOf(leaders[place] as Assessment, 'everybody')
    return lift * shareAt(witnesses, occasion.index)
  })
  const merits = leaders.map((row, place) => ({
    row,
    merit: row.isDown ? -1 : (row.quality?.low ?? 0) * (shares[place] as number),
  }))
  return merits.sort((a, b) => b.merit - a.merit).map(({ row }) => row)
}
