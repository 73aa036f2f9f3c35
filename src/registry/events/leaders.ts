// Notices when a skill has a new leader in a trust domain. It ranks only the skills that may have changed.
import type { Placing, Quality } from '../../protocol/rankings.ts'
import type { RegistryEvent } from '../../protocol/routes/events.ts'
import { clamp } from '../../ranking/rule2/arithmetic.ts'
import { recordsOf } from '../../ranking/rule2/evidence/projection.ts'
import type { Party } from '../../state/rows.ts'
import { VISITOR } from '../access/access.ts'
import { withRankings } from '../past/as-of.ts'
import type { Registry } from '../registry.ts'
import { RelayRecords } from '../relay-records.ts'
import { yieldToEventLoop } from '../scheduling/slices.ts'
import { ChangedRows } from './changed-rows.ts'
import { makeEvent } from './events.ts'

/** Sees every delegate, and has no evidence of its own to favour. */
export const BYSTANDER: Party = { ...VISITOR, role: 'auditor' }

/** A challenger must stay ahead this long, or until the skill is quiet, so that an import's rows make one change. */
const SETTLING_MS = 60_000
const QUIET_MS = 5000
/** The pause between looks grows with the rankings that the last one read, which bounds their cost. */
const PAUSE_MS = { least: 1000, perRanking: 100, most: 10_000 }
/** The evidence, in tasks, that a leader needs. With less, the first place goes from one to another by luck. */
const LEAST_WEIGHT = 30
const FIELD = 16

type Scored = Placing & { quality: Quality }

/** A delegate's interval, and the latest entry that gave it a card or an attestation. */
type Placed = [id: string, low: number, high: number, declared: number]

interface Standing {
  leader?: string
  /** The first few, when the leader took its place. */
  field: Placed[]
  challenger?: { id: string; since: number }
  /** The page of the feed that announced the latest change. */
  page: number
}

/** A page of the feed carries this, so that announcing a leader and recording it are one write. */
export interface LeaderChange {
  key: string
  leader: string
  field: Placed[]
}

interface Announcement {
  event: RegistryEvent
  leaderChange: LeaderChange
}

const isScored = (placing: Placing | undefined): placing is Scored => !!placing?.quality

function placedOf({ delegate_id, quality, lineage }: Scored): Placed {
  const declared = Math.max(lineage.card.log_index, ...lineage.attestations.map(({ log_index }) => log_index))
  return [delegate_id, quality.low, quality.high, declared]
}

/** Whether more results have only narrowed what was known of it. */
function isAsBefore(placing: Scored, field: Placed[]): boolean {
  const [id, low, high, declared] = placedOf(placing)
  return field.some((was) => was[0] === id && was[1] <= high && low <= was[2] && was[3] === declared)
}

export class Leaders {
  readonly #registry: Registry
  readonly #records: RelayRecords<Standing>
  readonly #changed = new ChangedRows()
  readonly #domains = new Set<string>()
  /** By skill: when its ranking may change with no new entry. */
  readonly #dueAt = new Map<string, number>()
  /** By skill: a time after which no entry has changed its ranking. */
  readonly #changedAt = new Map<string, number>()
  #policy: unknown
  #lookedAt = Number.NEGATIVE_INFINITY
  #pauseMs = 0

  constructor(registry: Registry) {
    this.#registry = registry
    this.#records = new RelayRecords(registry.store, 'leaders')
  }

  /** The changes that are ready to be announced. They come again at a later call, until they are recorded. */
  async changes(): Promise<Announcement[]> {
    const { state, time } = this.#registry
    if (Math.abs(time - this.#lookedAt) < this.#pauseMs) return []
    this.#lookedAt = time
    this.#noticeChanges()
    const changes = []
    const due = state.skills.keys.filter((skill) => (this.#dueAt.get(skill) ?? 0) <= time)
    this.#pauseMs = clamp(due.length * this.#domains.size * PAUSE_MS.perRanking, PAUSE_MS.least, PAUSE_MS.most)
    for (const skill of due) {
      let dueAt = Number.POSITIVE_INFINITY
      for (const domain of this.#domains) {
        const { validUntil, change } = await this.#review(skill, domain)
        dueAt = Math.min(dueAt, validUntil)
        if (change) changes.push(change)
        await yieldToEventLoop()
      }
      this.#dueAt.set(skill, dueAt)
    }
    return changes
  }

  /** It is safe to repeat. */
  async record({ key, leader, field }: LeaderChange, page: number): Promise<void> {
    await this.#records.update(key, (known) => (known && known.page >= page ? undefined : { leader, field, page }))
  }

  #noticeChanges(): void {
    const { state } = this.#registry
    if (this.#changed.hasAny(state.peerings) || this.#policy !== state.settings.policy) this.#dueAt.clear()
    this.#policy = state.settings.policy
    for (const place of this.#changed.placesIn(state.parties)) {
      const { id, role, trust_domain } = state.parties.at(place)
      if (role !== 'delegate' || !this.#domains.has(trust_domain)) this.#dueAt.clear()
      this.#domains.add(trust_domain)
      for (const skill of this.#dueAt.keys()) if (state.evidence(skill).get(id)) this.#dueAt.delete(skill)
    }
    for (const skill of state.skills.keys) {
      const changed = [state.evidence(skill), recordsOf(state, skill)].map((table) => this.#changed.hasAny(table))
      if (changed.includes(true)) this.#dueAt.delete(skill)
      if (!this.#dueAt.has(skill)) this.#changedAt.set(skill, state.at)
    }
  }

  async #review(skill: string, trust_domain: string): Promise<{ validUntil: number; change?: Announcement }> {
    const key = `${skill}\n${trust_domain}`
    const standing = (await this.#records.get(key)) ?? { field: [], page: -1 }
    const { leader, challenger, page } = standing
    const { ranking, incumbent, time } = await withRankings(
      this.#registry,
      skill,
      BYSTANDER,
      {},
      (ranked, { time }) => {
        const context = { time, asker: BYSTANDER, offset: 0, limit: FIELD }
        const [incumbent] = leader ? ranked.rank({ skill, trust_domain, delegates: [leader] }, context).delegates : []
        return { ranking: ranked.rank({ skill, trust_domain }, context), incumbent, time }
      },
    )
    // Another replica may have recorded a change meanwhile.
    const save = (next: Standing): Promise<unknown> =>
      this.#records.update(key, (known) => ((known?.page ?? -1) === page ? next : undefined))
    const scored = ranking.delegates.filter(isScored)
    const first = scored.find(({ effective_sample_size }) => effective_sample_size >= LEAST_WEIGHT)
    if (!first || (isScored(incumbent) && first.quality.low <= incumbent.quality.estimate)) {
      if (challenger) await save({ ...standing, challenger: undefined })
      return { validUntil: ranking.valid_until }
    }
    const { delegate_id } = first
    const isKnown = challenger?.id === delegate_id && challenger.since <= time + SETTLING_MS
    const since = isKnown ? challenger.since : time
    const settledAt = Math.min(since + SETTLING_MS, (this.#changedAt.get(skill) as number) + QUIET_MS)
    if (time < settledAt) {
      if (!isKnown) await save({ ...standing, challenger: { id: delegate_id, since } })
      return { validUntil: settledAt }
    }
    const field = scored.map(placedOf)
    const wasLuck = isScored(incumbent) && isAsBefore(incumbent, standing.field) && isAsBefore(first, standing.field)
    if (leader === undefined || wasLuck) {
      await save({ leader: delegate_id, field, page })
      return { validUntil: ranking.valid_until }
    }
    const data = { delegate_id, skill, trust_domain, trust_score: first.quality.low, previous_delegate_id: leader }
    const event = makeEvent(this.#registry.state, 'leader.changed', `${key}\n${since}`, time, data)
    return { validUntil: time, change: { event, leaderChange: { key, leader: delegate_id, field } } }
  }
}
