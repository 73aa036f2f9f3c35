import type { Attestation } from './attestations.ts'
import { Table } from './table.ts'

/**
 * A skill's attestations as they stood at `size` entries, read through a later table instead of being loaded:
 * a row changes only by being revoked, or by another slipping in behind it. Rows set here lie on top.
 */
export class EarlierAttestations extends Table<Attestation> {
  readonly #later: Table<Attestation>
  readonly #size: number

  constructor(later: Table<Attestation>, size: number) {
    super()
    this.#later = later
    this.#size = size
  }

  override get(id: string): Attestation | undefined {
    return super.get(id) ?? this.#asItWas(this.#later.get(id))
  }

  #asItWas(row: Attestation | undefined): Attestation | undefined {
    if (!row || row.log_index >= this.#size) return undefined
    let { older } = row
    while (older !== undefined) {
      const next = this.#later.get(older) as Attestation
      if (next.log_index < this.#size) break
      older = next.older
    }
    const revoked = row.revoked !== undefined && row.revoked < this.#size ? row.revoked : undefined
    return older === row.older && revoked === row.revoked ? row : { ...row, older, revoked }
  }
}
