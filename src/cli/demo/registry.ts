// What the demo's made-up parties share: clients for a real registry, and tasks that go as each delegate's quality says.
import type { Client } from '../../client/client.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { clientFor } from '../connect.ts'

const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2

export class DemoRegistry {
  readonly admin: Client
  readonly #draws = new Map<string, number>()

  constructor(admin: Client) {
    this.admin = admin
  }

  /** A client that holds the new party's own key. */
  async enrol(party: Input<'enrol'>): Promise<Client> {
    return clientFor(this.admin.url, (await this.admin.enrol(party)).api_key)
  }

  issuer(id: string): Promise<Client> {
    return this.enrol({
      id,
      role: 'issuer',
      accreditation: { claim_types: ['issuer_attested', 'externally_benchmarked'], skills: '*' },
    })
  }

  /** From 0 to 1, evenly spread for each name, and the same in every run. */
  draw(name: string): number {
    const count = (this.#draws.get(name) ?? 0) + 1
    this.#draws.set(name, count)
    return (count * GOLDEN_RATIO) % 1
  }
}
