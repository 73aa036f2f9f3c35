import { expect, it } from 'vitest'
import { Warmer } from '../../src/registry/warming.ts'
import { Bench, idsOf, SKILL, times } from './support.ts'

/** A large skill that has been asked about, and whose every score has changed since. */
async function outdated() {
  const ids = idsOf(800)
  const bench = new Bench(ids)
  for (const id of ids) bench.score(id, 0.7)
  bench.rank()
  const warmer = new Warmer(bench.state, bench.ranker, () => bench.time)
  await warmer.warm()
  bench.setPolicy({ benchmarked_cap: 400 })
  const isWarm = () => bench.ranker.prepare(SKILL, bench.time, bench.context().asker) === undefined
  return { bench, warmer, isWarm }
}

it('leaves nothing for the next asker to wait for, while a few reports arrive', async () => {
  const { bench, warmer, isWarm } = await outdated()
  const warming = warmer.warm()
  bench.report('r1', 'd1', times(100, 1))
  expect([await warming, isWarm()]).toEqual([true, true])
})

it('gives way to a bulk load that begins meanwhile, and finishes once that has ended', async () => {
  const { bench, warmer, isWarm } = await outdated()
  const warming = warmer.warm()
  bench.report('r1', 'd1', times(2500, 1))
  expect([await warming, await warmer.warm(), isWarm()]).toEqual([false, false, false])
  expect([await warmer.warm(), isWarm()]).toEqual([true, true])
})
