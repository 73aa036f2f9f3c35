// An index of the delegates and attestations that may need attention. It reads only the rows that have changed.
import type { RegistryEvent } from '../../protocol/routes/events.ts'
import { DAY_MS } from '../../protocol/values.ts'
import { ageingOut, type Health, healthOf } from '../../ranking/alerts/health.ts'
import { statusOf } from '../../state/attestations/attestations.ts'
import { requireAttestation } from '../../state/evidence-checks.ts'
import { hasSkill, requireDelegate } from '../../state/parties/parties.ts'
import type { Attestation } from '../../state/rows.ts'
import type { State } from '../../state/state.ts'
import { ChangedRows } from './changed-rows.ts'
import { expiryEvent, healthEvent } from './events.ts'

const NOTICE_MS = 7 * DAY_MS
const BUCKET_MS = 3_600_000

/** How far the feed has got: through `size` entries, and through `time` for the events that time alone brings. */
export interface Mark {
  size: number
  time: number
}

interface Watched {
  skill: string
  id: string
  health: Health
}

const noticeAt = ({ valid_until }: Attestation): number => (valid_until as number) - NOTICE_MS

export class Watchlist {
  readonly #state: State
  readonly #changed = new ChangedRows()
  /** Both by skill and delegate. */
  readonly #open = new Map<string, Watched>()
  readonly #unpublished = new Map<string, Watched>()
  /** The attestations that have an expiry, by the hour of their notice and in log order. Read a row again before use. */
  readonly #notices = new Map<number, Attestation[]>()
  #added: Attestation[] = []
  #attestations = 0
  #size = 0
  #published = 0

  constructor(state: State) {
    this.#state = state
  }

  /** The events after `from`, through the present state and `time`. */
  eventsSince(from: Mark, time: number): RegistryEvent[] {
    this.#catchUp()
    const state = this.#state
    const events: RegistryEvent[] = []
    for (const { skill, id, health } of this.#unpublished.values()) {
      for (const change of health.changes) {
        // The fold notes that an outage aged out only at the next report, and time may have announced it already.
        const isKnown = change.log_index < from.size || (change.reason === 'aged_out' && change.at <= from.time)
        if (!isKnown) events.push(healthEvent(state, skill, id, change))
      }
    }
    for (const { skill, id, health } of this.#open.values()) {
      const end = ageingOut(health)
      if (end && from.time < end.at && end.at <= time) events.push(healthEvent(state, skill, id, end))
    }
    const loggedLate = this.#added.filter((one) => one.log_index >= from.size && noticeAt(one) <= from.time)
    for (const attestation of [...loggedLate, ...this.#noticedIn(from.time, time)]) {
      const at = Math.max(noticeAt(attestation), attestation.at)
      if (this.#counts(attestation, at)) events.push(expiryEvent(state, attestation, at))
    }
    return events
  }

  /** Forgets what the feed has taken from the first `size` entries. */
  forget(size: number): void {
    this.#published = size
    this.#added = this.#added.filter(({ log_index }) => log_index >= size)
    for (const [key, { health }] of this.#unpublished) if (!this.#hasNews(health)) this.#unpublished.delete(key)
  }

  /** Open falls and outages, oldest first, and then the attestations that expire soonest. */
  alertsAt(time: number): RegistryEvent[] {
    this.#catchUp()
    const state = this.#state
    const conditions = [...this.#open.values()].flatMap(({ skill, id, health }) => {
      const delegate = requireDelegate(state, id)
      if (delegate.status !== 'active' || !hasSkill(delegate, skill)) return []
      const hasAged = (ageingOut(health)?.at ?? time + 1) <= time
      const open = health.open.filter(({ condition }) => condition === 'degraded' || !hasAged)
      return open.map((change) => ({ began: change.began, event: healthEvent(state, skill, id, change) }))
    })
    const expiring = this.#noticedIn(time - NOTICE_MS, time).filter((one) => this.#counts(one, time))
    return [
      ...conditions.sort((a, b) => a.began - b.began).map(({ event }) => event),
      ...expiring
        .sort((a, b) => noticeAt(a) - noticeAt(b) || a.log_index - b.log_index)
        .map((one) => expiryEvent(state, one, Math.max(noticeAt(one), one.at))),
    ]
  }

  #counts({ id }: Attestation, time: number): boolean {
    const attestation = requireAttestation(this.#state, id)
    const isActive = requireDelegate(this.#state, attestation.delegate_id).status === 'active'
    return isActive && statusOf(this.#state, attestation, time).status === 'counts'
  }

  #noticedIn(after: number, until: number): Attestation[] {
    const found: Attestation[] = []
    for (const [hour, attestations] of this.#notices) {
      if ((hour + 1) * BUCKET_MS <= after || hour * BUCKET_MS > until) continue
      for (const one of attestations) if (after < noticeAt(one) && noticeAt(one) <= until) found.push(one)
    }
    return found
  }

  #hasNews({ changes }: Health): boolean {
    return (changes.at(-1)?.log_index ?? -1) >= this.#published
  }

  #catchUp(): void {
    const state = this.#state
    if (this.#size === state.size) return
    this.#size = state.size
    for (const skill of state.skills.keys) {
      const table = healthOf(state, skill)
      for (const place of this.#changed.placesIn(table)) this.#note(skill, table.keys[place] as string, table.at(place))
    }
    for (const ids = state.attestationSkills.keys; this.#attestations < ids.length; this.#attestations++) {
      const attestation = requireAttestation(state, ids[this.#attestations] as string)
      if (attestation.valid_until === undefined) continue
      const hour = Math.floor(noticeAt(attestation) / BUCKET_MS)
      if (!this.#notices.get(hour)?.push(attestation)) this.#notices.set(hour, [attestation])
      this.#added.push(attestation)
    }
  }

  #note(skill: string, id: string, health: Health): void {
    if (health.changes.length === 0) return
    const [key, watched] = [`${skill}\n${id}`, { skill, id, health }]
    if (health.open.length > 0) this.#open.set(key, watched)
    else this.#open.delete(key)
    if (this.#hasNews(health)) this.#unpublished.set(key, watched)
  }
}
