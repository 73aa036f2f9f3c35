import type { Entry } from '../protocol/stored/entries.ts'
import type { LoggedPolicy } from '../protocol/stored/policy.ts'
import type { Attestation, ClockCorrections, Contracts, Evidence, Party, Reservation, RetiredSecret } from './rows.ts'
import { Table } from './table.ts'

export interface Settings {
  origin: string
  /** The current one. */
  log_key: string
  /** Oldest first. Absent until there is one. */
  successions?: readonly RetiredSecret[]
  policy: LoggedPolicy
  /** The entry that set the policy. */
  policy_index: number
  /** The entry that brought the policy's rule into force. */
  rule_index: number
  /** How many status list indexes have been assigned. */
  status_indexes: number
  /** Absent until there is one. */
  clock_corrections?: ClockCorrections
  /** The salt of entry 1, which is the secret of the search index's hash. */
  index_key: string
}

const EMPTY = new Table<never>()

/** Everything that is known after the first `size` entries. */
export class State {
  size = 0
  /** The time of the last entry. */
  at = 0
  readonly tables = new Map<string, Table<unknown>>()
  /** A replay has every contract. A server's state has none, and its draft has those that the batch's writes name. */
  contracts: Contracts | undefined = new Map()
  /** Set on a server's own state. No score or decision reads alerts, so audits and `as_of` are spared their cost. */
  keepsAlerts = false
  // Building a table's name for each read would take 0.1 µs, several times for each entry: about 4% of an audit.
  readonly #bySkill = new Map<string, Map<string, Table<never>>>()

  get settings(): Settings {
    return this.table<Settings>('settings').get('') as Settings
  }

  set settings(settings: Settings) {
    this.table<Settings>('settings').set('', settings)
  }

  get parties(): Table<Party> {
    return this.table('parties')
  }

  /** The party of each API key id and of each signing key's DID. */
  get keyHolders(): Table<string> {
    return this.table('key-holders')
  }

  /** The skill of each attestation id. */
  get attestationSkills(): Table<string> {
    return this.table('attestation-skills')
  }

  /** The log index of the revocation, by status list index. */
  get revokedStatuses(): Table<number> {
    return this.table('revoked-statuses')
  }

  /** By trust domain: the others whose delegates an admin lets it use. */
  get peerings(): Table<readonly string[]> {
    return this.table('peerings')
  }

  get reservations(): Table<readonly Reservation[]> {
    return this.table('reservations')
  }

  /** Every skill that a delegate has ever had. */
  get skills(): Table<true> {
    return this.table('skills')
  }

  /** By delegate id: a row for each delegate that has ever had the skill. */
  evidence(skill: string): Table<Evidence> {
    return this.skillTable('evidence', skill)
  }

  /** By attestation id. */
  attestations(skill: string): Table<Attestation> {
    return this.skillTable('attestations', skill)
  }

  table<V>(name: string): Table<V> {
    let table = this.tables.get(name)
    if (!table) {
      table = this.newTable(name)
      this.tables.set(name, table)
    }
    return table as Table<V>
  }

  protected newTable(_name: string): Table<unknown> {
    return new Table(this)
  }

  /** Asking about an unknown skill leaves no table behind. */
  skillTable<V>(name: string, skill: string): Table<V> {
    let table = this.#bySkill.get(name)?.get(skill)
    if (table || !this.skills.get(skill)) return table ?? EMPTY
    table = this.table(skillTableName(name, skill))
    this.#bySkill.set(name, (this.#bySkill.get(name) ?? new Map()).set(skill, table))
    return table
  }
}

export const skillTableName = (name: string, skill: string): string => `${name}\n${skill}`

/** The shared tables that a replay of one skill keeps. Its `settings.status_indexes` may be stale, and nothing reads it. */
const COMMON_TABLES = ['settings', 'parties', 'peerings', 'key-holders', 'skills']

/** A skill's tables that are filled only where `keepsAlerts` is set. */
export const ALERT_TABLES = { health: 'health', suspects: 'suspects' }

const isForAlerts = (table: string): boolean =>
  Object.values(ALERT_TABLES).some((name) => table.startsWith(skillTableName(name, '')))

/** Whether a ranking or a verification for `skill` may read this table. */
export const isReadForSkill = (table: string, skill: string): boolean =>
  COMMON_TABLES.includes(table) || (table.endsWith(`\n${skill}`) && !isForAlerts(table))

/** Whether a replay for one `skill` must skip this entry, since it lacks the tables that the entry changes. */
export function isAboutOtherSkill(entry: Entry, skill: string | undefined): boolean {
  const subject = entry.kind === 'decision' ? entry.query : entry
  return skill !== undefined && 'skill' in subject && subject.skill !== skill
}
