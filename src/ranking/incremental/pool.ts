// One skill's delegates and scales, kept in step with the state by reading again only what has changed.
// What is left to do is held in queues, so that the work can stop anywhere and the state can change meanwhile.
import { LRUCache } from 'lru-cache'
import type { Policy } from '../../protocol/stored/policy.ts'
import { dayOf } from '../../protocol/values.ts'
import { isRanked } from '../../state/parties/parties.ts'
import { requireSkill } from '../../state/parties/skills.ts'
import type { Attestation, Party, Series } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { Table } from '../../state/table.ts'
import { scaleNotes } from '../explain/notes.ts'
import { Expiries } from '../index/expiries.ts'
import { type Labelled, Labels } from '../index/labels.ts'
import { LIVE, Owners, type Scale } from '../rule2/evidence/owners.ts'
import { progressOf, recordsOf } from '../rule2/evidence/projection.ts'
import {
  type DelegateEvidence,
  evidenceOn,
  isIndependent,
  type SkillContext,
  type Source,
  type Sources,
  sourcesOf,
  takenIn,
  tierOf,
} from '../rule2/evidence/sources.ts'
import { type Cell, type Cells, cellsOf, NO_CELLS } from '../rule2/offsets/cells.ts'
import { Coverage } from '../rule2/offsets/coverage.ts'
import { FitSample } from '../rule2/offsets/fit-sample.ts'
import { Scales } from '../rule2/offsets/scales.ts'
import { type Taken, TaskSets } from '../rule2/offsets/task-sets.ts'
import type { Assessment } from '../rule2/scores/assess.ts'
import type { Service } from '../rule2/scores/service.ts'
import type { Scoring } from '../rule2/scores/votes.ts'

/** The effort of skipping a delegate, where reading it costs 1. */
const SKIP_COST = 1 / 16
/** Enough for every view to read the latest reports. With 1,024 they outlive the young heap, and full collections double. */
const SOURCES_KEPT = 48

/** A ranked delegate, whoever asks. It is replaced whenever its figures may have changed. */
export interface Profile extends DelegateEvidence, Labelled {
  /** The owners of all who have attested it or reported on it, whether or not that counts now. */
  evidenceOwners: readonly string[]
  /** Whether any of its evidence comes from its own owner. */
  hasOwnWord: boolean
  /** As seen by owners with no evidence of their own on it. Made when it is first needed. */
  common: Assessment | undefined
  /** The first assessment's, if it holds for every owner. */
  service: Service | undefined
}

/** A pass over every delegate. */
interface Sweep {
  place: number
  /** Returns what it cost. */
  visit(id: string): number
}

export class Pool implements SkillContext, Scoring {
  readonly state: State
  readonly skill: string
  readonly policy: Policy
  readonly owners: Owners
  readonly insider: string | undefined
  /** The benchmark that the policy pins. */
  readonly pinned: string | undefined
  /** By delegate id. A delegate's place here is its slot in every column. */
  readonly profiles = new Table<Profile | undefined>()
  readonly labels: Labels
  readonly expiries = new Expiries()
  /** The owners that have had evidence here, and those whose evidence has been on their own delegates. */
  readonly evidenceOwners = new Set<string>()
  readonly insiders = new Set<string>()
  scales: Scales
  time: number
  readonly taskSets = new TaskSets()
  readonly #coverage = new Coverage(this.taskSets)
  /** What each delegate adds to `taskSets`. A skill in which no claim has a digest is spared the count. */
  #taken: Map<string, Taken[]> | undefined
  readonly #cells = new Map<string, Cells>()
  readonly #sources = new LRUCache<string, Sources>({ maxSize: SOURCES_KEPT, sizeCalculation: () => 1 })
  readonly #stale = new Set<string>()
  /** The delegates with reports that the fit will read only when the present step ends. */
  #unsettled = new Set<string>()
  readonly #sweeps: Sweep[] = []
  readonly #tables: Table<unknown>[]
  readonly #peerings: number
  #revisions: number[]
  #step: number
  #needsFit = true
  /** The benchmarks that were shared at the last fit. */
  #shared = new Set<string>()
  #notes: string[] | undefined

  constructor(state: State, skill: string, policy: Policy, time: number, insider?: string) {
    requireSkill(state, skill)
    this.state = state
    this.skill = skill
    this.time = time
    this.insider = insider
    this.policy = policy
    this.pinned = this.policy.scales.find((pinned) => pinned.skill === skill)?.benchmark
    this.owners = new Owners(state)
    this.labels = new Labels(state, this.profiles)
    this.#peerings = state.peerings.revision
    this.scales = new Scales(this.#coverage, new FitSample(this.#cells, this.#coverage))
    this.#tables = [state.parties, state.evidence(skill), recordsOf(state, skill)]
    this.#revisions = this.#tables.map(({ revision }) => revision)
    this.#step = progressOf(state, skill).step
    this.#sweep((id) => this.#read(id))
  }

  /** Queues what has changed, or returns false if that is so much that a new pool is needed. */
  notice(time: number): boolean {
    if (dayOf(time) !== dayOf(this.time) || this.state.peerings.revision !== this.#peerings) return false
    this.time = time
    for (const id of this.expiries.passedAt(time)) this.#stale.add(id)
    if (this.#tables.every(({ revision }, place) => revision === this.#revisions[place])) return true
    if (!this.#noticeRows()) return false
    this.#revisions = this.#tables.map(({ revision }) => revision)
    this.#noticeStep()
    return true
  }

  /** Call it straight after `notice`. It does as much as reading `effort` delegates takes, and returns the effort that is left. */
  work(effort: number): number {
    while (effort > 0) {
      if (this.#stale.size > 0) effort -= this.#readStale(effort)
      else if (this.#sweeps.length > 0) effort -= this.#continueSweep()
      else if (!this.taskSets.isSettled) this.#settleTaskSets()
      else if (this.#needsFit) effort -= this.#fit()
      else break
    }
    return effort
  }

  /** Valid only once `work` has finished. */
  sourcesOf(subject: DelegateEvidence): Sources {
    const sources = this.sourcesInPassing(subject)
    this.#sources.set(subject.delegate.id, sources)
    return sources
  }

  /** For a pass over the pool. Keeping each for a while would evict those in use, and burden the garbage collector. */
  sourcesInPassing(subject: DelegateEvidence): Sources {
    return this.#sources.peek(subject.delegate.id) ?? sourcesOf(this, subject)
  }

  /** What a reader should know of the scales. */
  get notes(): string[] {
    this.#notes ??= scaleNotes(this.scales, this.pinned, this.#cells.values())
    return this.#notes
  }

  #noticeRows(): boolean {
    const { state, owners, skill } = this
    const changedAuthors = new Set<string>()
    for (const [place, table] of this.#tables.entries()) {
      const changed = table.changedSince(this.#revisions[place] as number)
      if (!changed) return false
      for (const row of changed) {
        const id = table.keys[row] as string
        const party = table === state.parties ? (table.values[row] as Party) : undefined
        if (party && owners.movesOthers(party)) return false
        if (party && owners.forget(party)) changedAuthors.add(id)
        if (!party || state.evidence(skill).get(id)) this.#stale.add(id)
      }
    }
    if (changedAuthors.size > 0)
      this.#sweep((id) => (cites(evidenceOn(state, skill, id), changedAuthors) ? this.#read(id) : SKIP_COST))
    return true
  }

  #noticeStep(): void {
    const { step } = progressOf(this.state, this.skill)
    if (step === this.#step) return
    for (const id of this.#unsettled) this.#stale.add(id)
    this.#unsettled = new Set()
    this.#step = step
  }

  #read(id: string): number {
    const subject = evidenceOn(this.state, this.skill, id)
    const { delegate, records } = subject
    this.#sources.delete(id)
    const sources = this.#sweeps.length > 0 ? this.sourcesInPassing(subject) : this.sourcesOf(subject)
    this.expiries.put(id, sources.expiries, this.time)
    this.#putTaken(subject, sources.current)
    this.#putCells(id, cellsOf(sources, this.policy, this.#step))
    if (records.some(({ settled }) => settled?.[0] === this.#step)) this.#unsettled.add(id)
    const evidenceOwners = this.#noteOwners(subject)
    const profile = isRanked(delegate, this.skill) ? profileOf(subject, sources.current, evidenceOwners) : undefined
    this.profiles.set(id, profile)
    return 1
  }

  /** Every author is looked up, so that a change to one that does not count now is noticed too. */
  #noteOwners({ delegate, evidence, records }: DelegateEvidence): string[] {
    const self = this.owners.ownerOf(delegate)
    const note = (author: string): string => {
      const { owner } = this.owners.get(author)
      this.evidenceOwners.add(owner)
      if (owner === self && author !== delegate.id) this.insiders.add(owner)
      return owner
    }
    return evidence.series.map(({ issuer }) => note(issuer)).concat(records.map(({ reporter }) => note(reporter)))
  }

  #putTaken({ delegate, evidence }: DelegateEvidence, sources: Source[]): void {
    if (!this.#taken) {
      if (!evidence.series.some(({ task_set }) => task_set)) return
      this.#taken = new Map()
      this.#sweep((id) => (this.#taken?.has(id) ? SKIP_COST : this.#read(id)))
    }
    const [old = [], taken] = [this.#taken.get(delegate.id), takenIn(sources)]
    this.#taken.set(delegate.id, taken)
    if (areAlike(old, taken, (a, b) => a.attestation === b.attestation && a.owner === b.owner)) return
    this.taskSets.add(old, -1)
    this.taskSets.add(taken, 1)
  }

  /** Claims with no digest follow their benchmark's commonest set. */
  #settleTaskSets(): void {
    const { moved, isResized } = this.taskSets.settle()
    this.#needsFit ||= isResized || moved.size > 0
    if (moved.size === 0) return
    const follows = ({ benchmark = '', task_set }: Series): boolean => !task_set && moved.has(benchmark)
    this.#sweep((id) => (this.state.evidence(this.skill).get(id)?.series.some(follows) ? this.#read(id) : SKIP_COST))
  }

  #putCells(id: string, cells: Cells): void {
    const old = this.#cells.get(id) ?? NO_CELLS
    if (areAlike(old.current, cells.current, isSame) && areAlike(old.earlier, cells.earlier, isSame)) return
    this.#cells.set(id, cells)
    if (!areAlike(old.current, cells.current, isOnSameScale)) this.#recount(old.current, cells.current)
    this.#needsFit ||= this.scales.sample.isChangedBy(id, cells)
  }

  /** Updates the coverage for a delegate whose set of scales has changed. */
  #recount(old: readonly Cell[], cells: readonly Cell[]): void {
    const coverage = this.#coverage
    const outline = (): string =>
      [...old, ...cells].map(({ scale }) => coverage.outlineOf(scale)).join() + coverage.anchor(this.pinned)
    const before = this.#needsFit || outline()
    coverage.add(old, -1)
    coverage.add(cells, 1)
    this.#needsFit ||= before !== outline()
    // Without a new fit, the notes change only if a lone benchmark's taker gains or loses a shared one.
    if (cells.some(({ scale }) => coverage.isLone(scale.family))) this.#notes = undefined
  }

  #readStale(most: number): number {
    let done = 0
    for (const id of this.#stale) {
      this.#stale.delete(id)
      done += this.#read(id)
      if (done >= most) break
    }
    return done
  }

  #sweep(visit: Sweep['visit']): void {
    this.#sweeps.push({ place: 0, visit })
  }

  #continueSweep(): number {
    const sweep = this.#sweeps[0] as Sweep
    const id = this.state.evidence(this.skill).keys[sweep.place++]
    if (id !== undefined) return sweep.visit(id)
    this.#sweeps.shift()
    return SKIP_COST
  }

  #fit(): number {
    const coverage = this.#coverage
    const scales = new Scales(coverage, new FitSample(this.#cells, coverage), this.pinned)
    const shared = new Set(
      [...coverage.families.keys()].filter((family) => family !== LIVE && coverage.isShared(family)),
    )
    const hasMoved = (scale: Scale): boolean =>
      scales.offsetOf(scale) !== this.scales.offsetOf(scale) ||
      shared.has(scale.family) !== this.#shared.has(scale.family) ||
      scales.unlinkedSets.wholes.get(scale.family) !== this.scales.unlinkedSets.wholes.get(scale.family)
    const moved = new Set(this.owners.scales.filter(hasMoved))
    this.#shared = shared
    this.scales = scales
    this.#needsFit = false
    this.#notes = undefined
    if (moved.size > 0) this.#sweep((id) => this.#renewIfOn(moved, id))
    return scales.sample.members.size
  }

  #renewIfOn(scales: Set<Scale>, id: string): number {
    const profile = this.profiles.get(id)
    const isOn = (family: string, author: string): boolean =>
      scales.has(this.owners.scale(family, this.owners.get(author).owner))
    const hasMoved =
      profile?.records.some(({ reporter }) => isOn(LIVE, reporter)) ||
      profile?.evidence.series.some((series) => isOn(this.taskSets.familyOf(series), series.issuer))
    if (profile && hasMoved) this.profiles.set(id, { ...profile, common: undefined })
    return SKIP_COST
  }
}

function profileOf(
  { delegate, evidence, records }: DelegateEvidence,
  sources: Source[],
  evidenceOwners: string[],
): Profile {
  const attested: Attestation[] = []
  for (const source of sources) if (source.attestation && isIndependent(source)) attested.push(source.attestation)
  return {
    delegate,
    evidence,
    records,
    tier: tierOf(sources),
    // As a rule every series counts, and the state's own list will do.
    attested: attested.length === evidence.series.length ? evidence.series : attested,
    evidenceOwners,
    hasOwnWord: !sources.every(isIndependent),
    common: undefined,
    service: undefined,
  }
}

const isOnSameScale = (a: Cell, b: Cell): boolean => a.scale === b.scale

const isSame = (a: Cell, b: Cell): boolean =>
  a.scale === b.scale && a.mean === b.mean && a.weight === b.weight && a.enrolled === b.enrolled

const areAlike = <T>(a: readonly T[], b: readonly T[], test: (a: T, b: T) => boolean): boolean =>
  a.length === b.length && a.every((item, place) => test(item, b[place] as T))

export function cites({ evidence, records }: DelegateEvidence, authors: ReadonlySet<string>): boolean {
  return (
    evidence.series.some(({ issuer }) => authors.has(issuer)) || records.some(({ reporter }) => authors.has(reporter))
  )
}
