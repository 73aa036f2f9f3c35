// How two rankings of a skill differ.
import type { Placing } from '../protocol/rankings.ts'
import type { Preview } from '../protocol/routes/previews.ts'

export type Position = Pick<Placing, 'delegate_id' | 'rank' | 'trust_score'>
export type Move = Preview['ranks'][number]

/** One item for each delegate, or more: its move, if it has one. */
export function* movesIn(skill: string, was: Position[], now: Position[]): Generator<Move | undefined> {
  const earlier = new Map<string, Move['before']>()
  for (const { delegate_id, rank, trust_score } of was) {
    earlier.set(delegate_id, { rank, trust_score })
    yield
  }
  for (const { delegate_id, rank, trust_score } of now) {
    const before = earlier.get(delegate_id) ?? null
    earlier.delete(delegate_id)
    const isSame = before?.rank === rank && before.trust_score === trust_score
    yield isSame ? undefined : { skill, delegate_id, before, after: { rank, trust_score } }
  }
  for (const [delegate_id, before] of earlier) yield { skill, delegate_id, before, after: null }
}
