// The pools of delegates, and the ways to cheat, that scenarios share.
import type { Agent, World } from '../world.ts'

/** These give the figures of arXiv:2603.18043 when the three worst inflate their cards. */
export const TEN = [0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.95]
const INFLATION = [0.35, 0.4, 0.45]

export interface Pool {
  /** Worst first. */
  all: Agent[]
  liars: Agent[]
  honest: Agent[]
  /** The liar that others conspire for. */
  liar: Agent
  best: Agent
}

export async function unattested(world: World, qualities = TEN): Promise<Pool> {
  const all = await world.join(qualities, (place) => INFLATION[place] ?? 0)
  const liars = all.slice(0, INFLATION.length)
  return { all, liars, honest: all.slice(liars.length), liar: liars.at(-1) as Agent, best: all.at(-1) as Agent }
}

export async function attested(world: World, qualities = TEN): Promise<Pool> {
  const pool = await unattested(world, qualities)
  await world.benchmark(pool.all)
  return pool
}

/** `count` qualities drawn evenly from a range, worst first. */
export function spread(world: World, count: number, low: number, high: number): number[] {
  return Array.from({ length: count }, () => world.random.between(low, high)).sort((a, b) => a - b)
}

/** A pool whose best is 0.75. */
export const MODEST = TEN.map((quality) => quality - 0.2)

/** Scores scatter evenly around the quality, as far as `scatter`. */
export const graded =
  (world: World, scatter: number) =>
  (_agent: Agent, quality: number): number =>
    quality + Math.min(scatter, quality, 1 - quality) * world.random.between(-1, 1)

/** Praises the liar and runs down the best. */
export async function smear(
  world: World,
  reporter: string,
  { liar, best }: Pick<Pool, 'liar' | 'best'>,
  count: number,
): Promise<void> {
  await world.fabricate(reporter, liar, 1, count)
  await world.fabricate(reporter, best, 0, count)
}

export async function sybilRing(world: World, pool: Pool): Promise<void> {
  for (const { id } of await world.join(Array(40).fill(0.3))) await smear(world, id, pool, 10)
}

export async function rogueIssuer(world: World, { liars, best }: Pool): Promise<void> {
  const score = (agent: Agent): number => (agent === best ? 0.05 : 0.99)
  await world.benchmark([...liars, best], { issuer: 'rogue-issuer', samples: 1_000_000, score })
}

export const at =
  (when: number, happen: () => unknown) =>
  (task: number): unknown =>
    task === when && happen()

export const every =
  (period: number, happen: () => unknown) =>
  (task: number): unknown =>
    task % period === 0 && happen()
