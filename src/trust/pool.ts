// One skill's delegates, assessed, and kept in step with the state by assessing again only what has changed.
// What is left to do is held in queues, so that the work can stop anywhere and the state can change meanwhile.
import type { Policy } from '../protocol/policy.ts'
import type { Evidence, SkillState } from '../state/evidence.ts'
import { type Delegate, hasSkill, type Party } from '../state/parties.ts'
import { requireSkill } from '../state/skills.ts'
import { dayOf } from '../state/standings.ts'
import type { State } from '../state/state.ts'
import type { Table } from '../state/table.ts'
import { assess } from './assess.ts'
import { Boards } from './boards.ts'
import { Difficulties } from './difficulty.ts'
import { cites, compileDossier, type Dossier, type Setting } from './dossier.ts'
import { Expiries } from './expiries.ts'
import { Panel } from './panel.ts'
import { LIVE, type Scale, Sources } from './sources.ts'
import type { Scoring } from './votes.ts'

/** What a glance at a delegate costs, where assessing it costs 1. */
const GLANCE = 1 / 16

/** A pass over every delegate, which assesses those that it applies to. */
interface Sweep {
  place: number
  appliesTo: (evidence: Evidence) => boolean
}

export class Pool implements Setting, Scoring {
  readonly state: State
  readonly skill: string
  readonly policy: Policy
  readonly sources: Sources
  readonly boards = new Boards((shared, viewer) => assess(this.dossierOf(shared.delegate_id), this, viewer))
  readonly expiries = new Expiries()
  difficulties = new Difficulties()
  time: number
  readonly #evidence: Table<Evidence>
  readonly #panel: Panel
  readonly #stale = new Set<string>()
  readonly #sweeps: Sweep[] = []
  #partiesRevision: number
  #evidenceRevision: number

  constructor(state: State, skill: string, time: number) {
    requireSkill(state, skill)
    this.state = state
    this.skill = skill
    this.time = time
    this.policy = state.settings.policy as Policy
    this.sources = new Sources(state)
    this.#panel = new Panel(this.policy, (id) => this.#stale.add(id))
    this.#partiesRevision = state.parties.revision
    this.#evidence = state.evidence(skill)
    this.#evidenceRevision = this.#evidence.revision
    this.#sweep(() => true)
  }

  /** How many delegates are known to have changed since they were assessed. */
  get backlog(): number {
    return this.#stale.size
  }

  /** Queues what has changed, or returns false if that is so much that a new pool is needed. */
  notice(time: number): boolean {
    const { state, sources } = this
    const { parties } = state
    const evidence = this.#evidence
    if (state.settings.policy !== this.policy || dayOf(time) !== dayOf(this.time)) return false
    this.time = time
    for (const id of this.expiries.passedAt(time)) this.#stale.add(id)
    if (parties.revision === this.#partiesRevision && evidence.revision === this.#evidenceRevision) return true

    const changedParties = parties.changedSince(this.#partiesRevision)
    const changedEvidence = evidence.changedSince(this.#evidenceRevision)
    if (!changedParties || !changedEvidence) return false
    for (const place of changedEvidence) this.#stale.add(evidence.keys[place] as string)
    const changedSources = new Set<string>()
    for (const place of changedParties) {
      const party = parties.values[place] as Party
      const { id } = party
      if (sources.movesOthers(party)) return false
      if (sources.forget(party)) changedSources.add(id)
      if (evidence.get(id)) this.#stale.add(id)
    }
    if (changedSources.size > 0) this.#sweep((row) => cites(row, changedSources))
    this.#partiesRevision = parties.revision
    this.#evidenceRevision = evidence.revision
    return true
  }

  /** Straight after `notice`: does as much as assessing `effort` delegates takes, and says whether that was all. */
  work(effort: number): boolean {
    this.#panel.beginStep((this.state.skills.get(this.skill) as SkillState).step)
    for (let left = effort; left > 0; ) {
      if (this.#stale.size > 0) left -= this.#assessStale(left)
      else if (this.#sweeps.length > 0) left -= this.#continueSweep()
      else if (this.#panel.settleOne()) left -= GLANCE
      else if (this.#panel.hasChanged) left -= this.#fit()
      else if (this.boards.isFarBehind) this.boards.board()
      else return true
    }
    return false
  }

  /** Dossiers are many times the size of assessments, so none is kept. */
  dossierOf(id: string, evidence = this.#evidence.get(id) as Evidence): Dossier {
    return compileDossier(this, this.state.parties.get(id) as Delegate, evidence)
  }

  #assess(dossier: Dossier): void {
    const { delegate } = dossier
    const isRanked = delegate.status === 'active' && hasSkill(delegate, this.skill)
    this.expiries.put(dossier)
    this.#panel.put(dossier)
    this.boards.put(delegate.id, isRanked ? assess(dossier, this) : undefined)
  }

  #assessStale(most: number): number {
    let done = 0
    for (const id of this.#stale) {
      this.#assess(this.dossierOf(id))
      this.#stale.delete(id)
      if (++done >= most) break
    }
    return done
  }

  #sweep(appliesTo: Sweep['appliesTo']): void {
    this.#sweeps.push({ place: 0, appliesTo })
  }

  #continueSweep(): number {
    const sweep = this.#sweeps[0] as Sweep
    const place = sweep.place++
    const evidence = this.#evidence.values[place]
    if (!evidence) this.#sweeps.shift()
    if (!evidence || !sweep.appliesTo(evidence)) return GLANCE
    this.#assess(this.dossierOf(this.#evidence.keys[place] as string, evidence))
    return 1
  }

  #fit(): number {
    const { sources, difficulties: before } = this
    const members = this.#panel.takeMembers()
    const after = new Difficulties(members)
    this.difficulties = after
    const hasMoved = (scale: Scale): boolean => before.easeOf(scale) !== after.easeOf(scale)
    if (!before.equals(after)) {
      this.#sweep(
        ({ series, standings }) =>
          standings.some(({ reporter }) => hasMoved(sources.scale(LIVE, sources.get(reporter).owner))) ||
          series.some(({ issuer, benchmark = '' }) => hasMoved(sources.scale(benchmark, sources.get(issuer).owner))),
      )
    }
    return members.size
  }
}
