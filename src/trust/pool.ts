// One skill's delegates, assessed, and kept in step with the state by assessing again only what has changed.

import type { Policy } from '../protocol/policy.ts'
import type { Evidence, SkillState } from '../state/evidence.ts'
import { type Delegate, hasSkill, type Party } from '../state/parties.ts'
import { DAY_MS, dayOf } from '../state/standings.ts'
import type { State } from '../state/state.ts'
import { type Assessment, assess } from './assess.ts'
import { Boards } from './boards.ts'
import { remembered } from './collections.ts'
import { Difficulties } from './difficulty.ts'
import { compileDossier, type Dossier, type Setting } from './dossier.ts'
import { type Cell, cellsOf, Panel, sameCells } from './panel.ts'
import { Sources } from './sources.ts'
import type { Scoring } from './votes.ts'

export class Pool implements Setting, Scoring {
  readonly state: State
  readonly skill: string
  readonly policy: Policy
  readonly sources: Sources
  readonly boards = new Boards((shared, viewer) => this.#viewOf(shared, viewer))
  difficulties = new Difficulties()
  time: number
  /** From when, and until when, no expiry or change of day alters an assessment. */
  since = 0
  until = 0
  readonly #dossiers = new Map<string, Dossier>()
  readonly #cells = new Map<string, readonly Cell[]>()
  /** Delegates whose cells may be others in the next step. */
  readonly #unsettled = new Set<string>()
  #panel: Panel | undefined
  #step = -1
  #partiesRevision: number
  #evidenceRevision: number

  constructor(state: State, skill: string, time: number) {
    this.state = state
    this.skill = skill
    this.time = time
    this.policy = state.settings.policy
    this.sources = new Sources(state)
    this.#partiesRevision = state.parties.revision
    this.#evidenceRevision = state.evidence(skill).revision
    this.#refresh(new Set(state.evidence(skill).rows.keys()))
  }

  /** Brings it up to date, or returns false if so much has changed that a new pool is needed. */
  catchUp(time: number): boolean {
    const { state, sources } = this
    const { parties } = state
    const evidence = state.evidence(this.skill)
    if (state.settings.policy !== this.policy || dayOf(time) !== dayOf(this.time)) return false
    this.time = time
    const isCurrent = this.since <= time && time < this.until
    if (isCurrent && parties.revision === this.#partiesRevision && evidence.revision === this.#evidenceRevision)
      return true

    const changedParties = parties.changedSince(this.#partiesRevision)
    const changedEvidence = evidence.changedSince(this.#evidenceRevision)
    if (!changedParties || !changedEvidence) return false
    const stale = new Set(changedEvidence)
    const changedSources = new Set<string>()
    for (const id of changedParties) {
      const party = parties.get(id) as Party
      if (sources.movesOthers(party)) return false
      if (sources.forget(party)) changedSources.add(id)
      if (evidence.get(id)) stale.add(id)
    }
    for (const [id, dossier] of isCurrent && changedSources.size === 0 ? [] : this.#dossiers) {
      if (time < dossier.since || time >= dossier.until || cites(dossier.evidence, changedSources)) stale.add(id)
    }
    this.#partiesRevision = parties.revision
    this.#evidenceRevision = evidence.revision
    this.#refresh(stale)
    return true
  }

  /** As `viewer` sees it, which differs only where that owner's own results disagree with the rest. */
  #viewOf(shared: Assessment, viewer: string): Assessment {
    if (!shared.dissenters.includes(viewer)) return shared
    shared.views ??= new Map()
    return remembered(shared.views, viewer, () => assess(shared.dossier, this, viewer))
  }

  /** Every delegate that has had the skill, ranked or not. */
  get dossiers(): ReadonlyMap<string, Dossier> {
    return this.#dossiers
  }

  #refresh(stale: Set<string>): void {
    const evidence = this.state.evidence(this.skill)
    let boundsHold = this.since <= this.time && this.time < this.until
    for (const id of stale) {
      const old = this.#dossiers.get(id)
      const dossier = compileDossier(this, this.state.parties.get(id) as Delegate, evidence.get(id) as Evidence)
      this.#dossiers.set(id, dossier)
      if (old?.until === this.until && dossier.until > old.until) boundsHold = false
      this.since = Math.max(this.since, dossier.since)
      this.until = Math.min(this.until, dossier.until)
    }
    if (!boundsHold) this.#findBounds()

    const before = this.difficulties
    this.#fit(stale)
    const isRescaled = ({ readings, past }: Dossier): boolean =>
      [readings, past].some((some) =>
        some.some(({ scale }) => before.easeOf(scale) !== this.difficulties.easeOf(scale)),
      )
    if (stale.size < this.#dossiers.size && before !== this.difficulties && !before.equals(this.difficulties)) {
      for (const [id, dossier] of this.#dossiers) if (isRescaled(dossier)) stale.add(id)
    }
    for (const id of stale) {
      const dossier = this.#dossiers.get(id) as Dossier
      const isRanked = dossier.delegate.status === 'active' && hasSkill(dossier.delegate, this.skill)
      this.boards.put(id, isRanked ? assess(dossier, this) : undefined)
    }
  }

  #findBounds(): void {
    this.since = dayOf(this.time) * DAY_MS
    this.until = this.since + DAY_MS
    for (const { since, until } of this.#dossiers.values()) {
      this.since = Math.max(this.since, since)
      this.until = Math.min(this.until, until)
    }
  }

  #fit(changed: ReadonlySet<string>): void {
    const { step } = this.state.skills.get(this.skill) as SkillState
    const due = step === this.#step ? changed : [...this.#unsettled, ...changed]
    if (step !== this.#step) this.#unsettled.clear()
    this.#step = step
    for (const id of due) {
      const dossier = this.#dossiers.get(id) as Dossier
      if (dossier.evidence.standings.some((standing) => standing.step === step)) this.#unsettled.add(id)
      const cells = cellsOf(dossier, this.policy, step)
      if (sameCells(cells, this.#cells.get(id) ?? [])) continue
      this.#cells.set(id, cells)
      if (this.#panel?.isAffectedBy(id, cells)) this.#panel = undefined
    }
    if (this.#panel) return
    this.#panel = new Panel(this.#cells)
    this.difficulties = new Difficulties(this.#panel.members)
  }
}

export function cites({ series, standings }: Evidence, sources: ReadonlySet<string>): boolean {
  return series.some(({ issuer }) => sources.has(issuer)) || standings.some(({ reporter }) => sources.has(reporter))
}
