// The state as it would be if one party were active. It follows the real state, and must only be read.
import type { Party } from '../rows.ts'
import { State } from '../state.ts'
import { Table } from '../table.ts'

class Parties extends Table<Party> {
  readonly #real: Table<Party>
  readonly #id: string

  constructor(real: Table<Party>, id: string) {
    super()
    this.#real = real
    this.#id = id
  }

  override get revision(): number {
    return this.#real.revision
  }

  override get keys(): readonly string[] {
    return this.#real.keys
  }

  override get values(): readonly Party[] {
    return this.#real.values
  }

  override placeOf(key: string): number | undefined {
    return this.#real.placeOf(key)
  }

  override at(place: number): Party {
    const party = this.#real.at(place)
    return party.id === this.#id ? { ...party, status: 'active' } : party
  }

  override changedSince(revision: number): number[] | undefined {
    return this.#real.changedSince(revision)
  }
}

export class Reinstated extends State {
  readonly #real: State
  readonly #id: string

  constructor(real: State, id: string) {
    super()
    this.#real = real
    this.#id = id
  }

  protected override newTable(name: string): Table<unknown> {
    return name === 'parties' ? new Parties(this.#real.parties, this.#id) : this.#real.table(name)
  }
}
