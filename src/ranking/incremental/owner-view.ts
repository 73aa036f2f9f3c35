// A pool's delegates as one owner sees them: assessed, laid out for queries, and ready for decisions.
import type { Frontier, PickQuery } from '../../protocol/rankings.ts'
import { Table } from '../../state/table.ts'
import { remembered } from '../collections.ts'
import { RankingIndex } from '../index/ranking-index.ts'
import type { Choice, ChoiceContext, PlanLimits } from '../rule.ts'
import { type Belief, believe, type OwnerPrior, ownerPriorOf, type SourceSet } from '../rule2/decisions/belief.ts'
import { choose } from '../rule2/decisions/choose.ts'
import { type Candidates, contextOf, type DecisionContext } from '../rule2/decisions/context.ts'
import { chooseCascade, frontierAmong } from '../rule2/plans/cascade.ts'
import { type PlanContext, planContextOf } from '../rule2/plans/planner.ts'
import { type StepEvidence, stepEvidenceOf } from '../rule2/plans/step-evidence.ts'
import { type Assessment, assess } from '../rule2/scores/assess.ts'
import { isServiceSameForAll } from '../rule2/scores/service.ts'
import { candidatesIn, selectAllowed } from './candidates.ts'
import type { Pool, Profile } from './pool.ts'

/** At about 600 bytes each. A decision reads a few dozen, and one more at random. */
export const BELIEFS_KEPT = 2048

type Beliefs = Record<SourceSet, Belief | undefined> & { asStep: StepEvidence | undefined }

const noBeliefs = (): Beliefs => ({ everybody: undefined, doubting: undefined, own: undefined, asStep: undefined })

const isAlike = (a: OwnerPrior, b: OwnerPrior): boolean =>
  a.oddsRatio === b.oddsRatio &&
  a.unattested === b.unattested &&
  (a.loose === b.loose || a.loose.join('\n') === b.loose.join('\n'))

export class OwnerView {
  readonly pool: Pool
  /** Absent in the view that all owners with no evidence in the pool share. */
  readonly #owner: string | undefined
  readonly #rows = new Table<Assessment | undefined>()
  readonly #index = new RankingIndex<Assessment>()
  readonly #stale = new Set<number>()
  /** By delegate id. A belief holds while its delegate's assessment and its owner's prior do. */
  readonly #beliefs = new Map<string, Beliefs>()
  #ownerPrior: OwnerPrior | undefined
  #revision = 0
  /** The next slot of a pass over them all. */
  #swept = 0

  constructor(pool: Pool, owner?: string) {
    this.pool = pool
    this.#owner = owner
  }

  /** Valid only once `work` has finished. */
  get index(): RankingIndex<Assessment> {
    return this.#index.catchUp(this.#rows)
  }

  /** Call it after the pool's `work` has finished. It assesses up to `effort` delegates, and returns the effort that is left. */
  work(effort: number): number {
    const { profiles } = this.pool
    const changed =
      this.#revision === profiles.revision || this.#swept === 0 ? [] : profiles.changedSince(this.#revision)
    this.#revision = profiles.revision
    if (!changed) this.#swept = 0
    for (const slot of changed ?? []) if (slot < this.#swept) this.#stale.add(slot)
    for (const slot of this.#stale) {
      if (effort <= 0) return effort
      this.#stale.delete(slot)
      this.#assess(slot)
      effort--
    }
    for (; this.#swept < profiles.size && effort > 0; effort--) this.#assess(this.#swept++)
    return effort
  }

  /** Does in slices what the first queries would have to, going by those that `other` has answered. */
  *prepareLike(other: OwnerView): Generator<void> {
    yield
    yield* this.index.prepareLike(other.#index)
    yield* this.pool.labels.prepareLike(other.pool.labels)
  }

  choose(query: PickQuery, context: ChoiceContext): Choice {
    const { candidates, decision } = this.#setOut(query, context)
    const { cascade } = context
    return cascade ? chooseCascade(candidates, this.#forPlans(decision, cascade)) : choose(candidates, decision)
  }

  frontier(query: PickQuery, context: ChoiceContext, limits: PlanLimits): Frontier {
    const { candidates, decision } = this.#setOut(query, context)
    return frontierAmong(candidates, this.#forPlans(decision, limits))
  }

  #setOut(query: PickQuery, context: ChoiceContext): { candidates: Candidates; decision: DecisionContext } {
    const { pool, index } = this
    const decision = contextOf(pool, query, context, this.#believer())
    const selection = selectAllowed(index, pool.labels, decision, context.excludes)
    return { candidates: candidatesIn(selection, pool.labels, query, pool.policy), decision }
  }

  #forPlans(decision: DecisionContext, limits: PlanLimits): PlanContext {
    const { pool } = this
    return planContextOf(pool, decision, limits, ({ delegate_id, subject }) => {
      const beliefs = remembered(this.#beliefs, delegate_id, noBeliefs)
      beliefs.asStep ??= stepEvidenceOf(pool.sourcesOf(subject), pool, this.#owner ?? '')
      return beliefs.asStep
    })
  }

  #assess(slot: number): void {
    const { pool } = this
    const [id, profile] = [pool.profiles.keys[slot] as string, pool.profiles.at(slot)]
    this.#beliefs.delete(id)
    // By slot alone, which spares every view a map of ids.
    this.#rows.setAt(slot, id, profile && this.#assessmentOf(profile), 0)
  }

  #assessmentOf(profile: Profile): Assessment {
    const { pool } = this
    const viewer = this.#owner !== undefined && profile.evidenceOwners.includes(this.#owner) ? this.#owner : undefined
    if (viewer === undefined && profile.common) return profile.common
    const sources = pool.sourcesInPassing(profile)
    const row = assess(profile, sources, pool, viewer, profile.service)
    if (viewer === undefined) profile.common = row
    if (!profile.service && isServiceSameForAll(sources.current, pool.time)) profile.service = row
    return row
  }

  #believer(): (row: Assessment, sourceSet: SourceSet) => Belief {
    const { pool } = this
    const first = this.index.byTrust[0]
    const best = first === undefined ? undefined : this.index.rowAt(first).quality?.estimate
    // The shared view speaks for no owner: one that asks now may have evidence of its own later.
    const ownerPrior = ownerPriorOf(pool, this.#owner ?? '', best)
    if (this.#beliefs.size > BELIEFS_KEPT || (this.#ownerPrior && !isAlike(this.#ownerPrior, ownerPrior)))
      this.#beliefs.clear()
    this.#ownerPrior = ownerPrior
    return ({ delegate_id, subject }, sourceSet) => {
      const beliefs = remembered(this.#beliefs, delegate_id, noBeliefs)
      beliefs[sourceSet] ??= believe(subject, pool.sourcesOf(subject), pool, ownerPrior, sourceSet)
      return beliefs[sourceSet]
    }
  }
}
