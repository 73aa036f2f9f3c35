// Rankings before and after a tried write, as its caller sees them.

import { IncrementalRanker } from '../../../ranking/incremental/ranker.ts'
import { type Move, movesIn, type Position } from '../../../read-models/rank-moves.ts'
import { requireParty } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { scopeOf } from '../../access/access.ts'
import type { Trial } from '../../ledger/trial.ts'
import { inSlices, yieldToEventLoop } from '../../scheduling/slices.ts'

/** The ranker holds all the compared skills at once. The first is compared however large it is. */
const SKILLS_COMPARED = 100
const DELEGATES_COMPARED = 100_000
const SLICE = 4096

export interface RankChanges {
  changed: number
  listed: Move[]
  /** Whether every skill that could change was compared. */
  isWhole: boolean
  notes: string[]
}

function withinLimits(state: State, skills: Set<string>): string[] {
  let delegates = 0
  return [...skills].slice(0, SKILLS_COMPARED).filter((skill, place) => {
    delegates += state.evidence(skill).size
    return place === 0 || delegates <= DELEGATES_COMPARED
  })
}

/** Entering or leaving a ranking is larger than any change of score. */
const sizeOf = ({ before, after }: Move): number =>
  before && after ? Math.abs((after.trust_score ?? 0) - (before.trust_score ?? 0)) : 2

/** The sort is stable, so equal moves stay in order of rank. */
const largest = (moves: Move[], limit: number): Move[] => moves.sort((a, b) => sizeOf(b) - sizeOf(a)).slice(0, limit)

function* record(changes: RankChanges, moves: Iterable<Move | undefined>, limit: number): Generator<void> {
  let read = 0
  for (const move of moves) {
    if (move) changes.listed.push(move)
    if (move) changes.changed++
    if (++read % SLICE > 0) continue
    changes.listed = largest(changes.listed, limit)
    yield
  }
  changes.listed = largest(changes.listed, limit)
}

/** It merges the draft into the trial's copy, so that the ranker has only the changes to read the second time. */
export async function compareRanks(
  { before: state, after, at: time }: Trial,
  caller: Party,
  skills: Set<string>,
  limit: number,
): Promise<RankChanges> {
  const ranker = new IncrementalRanker(state)
  async function positionsIn(skill: string): Promise<Position[]> {
    if (!state.skills.get(skill)) return []
    const asker = requireParty(state, caller.id)
    const slices = ranker.prepare(skill, time, asker)
    if (slices) await inSlices(slices)
    await yieldToEventLoop()
    return ranker
      .candidates(scopeOf(asker, { skill }), { time, asker })
      .map(({ delegate_id, quality }, place) => ({ delegate_id, rank: place + 1, trust_score: quality?.low ?? null }))
  }

  const earlier = new Map<string, Position[]>()
  for (const skill of withinLimits(state, skills)) earlier.set(skill, await positionsIn(skill))
  after.merge()
  const isWhole = earlier.size === skills.size
  const notes = isWhole ? [] : [`Ranks are compared in only ${earlier.size} of the ${skills.size} skills affected.`]
  const changes: RankChanges = { changed: 0, listed: [], isWhole, notes }
  for (const [skill, was] of earlier)
    await inSlices(record(changes, movesIn(skill, was, await positionsIn(skill)), limit))
  return changes
}
