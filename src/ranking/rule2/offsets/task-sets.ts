// The sets of tasks that go by each benchmark's name, and which of them is the commonest.
import type { Attestation } from '../../../state/rows.ts'
import { compareText, groupsOf, remembered } from '../../collections.ts'

type Claim = Pick<Attestation, 'benchmark' | 'task_set'>

/** An attestation that counts, and its issuer's owner. */
export interface Taken {
  attestation: Claim & Pick<Attestation, 'sample_size'>
  owner: string
}

export interface TaskSet {
  family: string
  /** The sample size that most of its results have. */
  size: number
}

interface Tally {
  takers: number
  owners: Map<string, number>
  sizes: Map<number, number>
}

/** Each set is a family. Ids hold no newline, so no benchmark has the name of another's set. */
const ownFamily = ({ benchmark = '', task_set }: Claim): string =>
  task_set === undefined ? benchmark : `${benchmark}\n${task_set}`

export const benchmarkOf = (family: string): string => family.split('\n', 1)[0] as string

function count<K>(counts: Map<K, number>, key: K, sign: number): void {
  counts.set(key, (counts.get(key) ?? 0) + sign)
  if (counts.get(key) === 0) counts.delete(key)
}

/**
 * In the order in which a skill's scale is chosen, and then the largest. Where most claims have no digest, they are not
 * taken to be on a set that is smaller than they are, or the first subset to bring a digest would pass for the whole.
 */
function commonestIn(benchmark: string, tallies: Map<string, Tally>): TaskSet {
  const sets = [...tallies].map(([family, { takers, owners, sizes }]) => {
    const [size] = [...sizes].reduce((a, b) => ((b[1] - a[1] || b[0] - a[0]) > 0 ? b : a))
    return { family, size, takers, owners: owners.size, shared: Number(takers > 1) }
  })
  sets.sort(
    (a, b) =>
      b.shared - a.shared ||
      b.owners - a.owners ||
      b.takers - a.takers ||
      b.size - a.size ||
      compareText(a.family, b.family),
  )
  const first = sets[0] as TaskSet
  return sets.find(({ family, size }) => family !== benchmark && size >= first.size) ?? first
}

/** Counts are whole numbers, so delegates may be added and removed in any order. */
export class TaskSets {
  /** By benchmark, and then by family. */
  readonly #tallies = new Map<string, Map<string, Tally>>()
  readonly #commonest = new Map<string, TaskSet>()
  readonly #unsettled = new Set<string>()

  /** Given what one delegate's current model took. A `sign` of -1 takes the delegate out again. */
  add(taken: readonly Taken[], sign: 1 | -1): void {
    for (const same of groupsOf(taken, ({ attestation }) => ownFamily(attestation))) {
      const claim = (same[0] as Taken).attestation
      const [benchmark, family] = [claim.benchmark ?? '', ownFamily(claim)]
      const tallies = remembered(this.#tallies, benchmark, () => new Map<string, Tally>())
      const tally = remembered(tallies, family, (): Tally => ({ takers: 0, owners: new Map(), sizes: new Map() }))
      tally.takers += sign
      for (const { attestation, owner } of same) {
        count(tally.owners, owner, sign)
        count(tally.sizes, attestation.sample_size, sign)
      }
      if (tally.takers === 0) tallies.delete(family)
      this.#unsettled.add(benchmark)
    }
  }

  get isSettled(): boolean {
    return this.#unsettled.size === 0
  }

  /** Chooses again after `add`. Returns the benchmarks whose commonest set is now another, and whether any is resized. */
  settle(): { moved: Set<string>; isResized: boolean } {
    const changes = { moved: new Set<string>(), isResized: false }
    for (const benchmark of this.#unsettled) {
      const [family, size] = [this.familyOf({ benchmark }), this.#commonest.get(benchmark)?.size]
      const tallies = this.#tallies.get(benchmark) as Map<string, Tally>
      if (tallies.size > 0) this.#commonest.set(benchmark, commonestIn(benchmark, tallies))
      else this.#commonest.delete(benchmark)
      if (family !== this.familyOf({ benchmark })) changes.moved.add(benchmark)
      changes.isResized ||= size !== this.#commonest.get(benchmark)?.size
    }
    this.#unsettled.clear()
    return changes
  }

  commonestOf(benchmark: string): TaskSet | undefined {
    return this.#commonest.get(benchmark)
  }

  /** A claim with no digest is on its benchmark's commonest set. */
  familyOf(claim: Claim): string {
    const { benchmark = '', task_set } = claim
    return task_set === undefined ? (this.#commonest.get(benchmark)?.family ?? benchmark) : ownFamily(claim)
  }
}
