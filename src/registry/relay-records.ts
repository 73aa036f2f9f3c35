// One topic of the records that the relay keeps at the registry, as JSON. Replicas share them through the store.
import { fail } from '../protocol/errors.ts'
import type { Store } from './ports.ts'

const TRIES = 8

export class RelayRecords<Value> {
  readonly #store: Store
  readonly #topic: string

  constructor(store: Store, topic: string) {
    this.#store = store
    this.#topic = topic
  }

  async all(): Promise<Value[]> {
    return (await this.#store.relayRecords(this.#topic)).map(({ value }) => JSON.parse(value))
  }

  async get(key: string): Promise<Value | undefined> {
    const [record] = await this.#store.relayRecords(this.#topic, key)
    return record && JSON.parse(record.value)
  }

  /**
   * Stores what `change` makes of the present value, and returns the value that then stands. `change` returns undefined
   * to leave it. If another request gets in between, it is called again, perhaps on its own result.
   */
  async update(key: string, change: (value: Value | undefined) => Value | undefined): Promise<Value | undefined> {
    const topic = this.#topic
    let [stored] = await this.#store.relayRecords(topic, key)
    for (let tries = 0; tries < TRIES; tries++) {
      const present: Value | undefined = stored && JSON.parse(stored.value)
      const changed = change(present)
      if (changed === undefined) return present
      const value = JSON.stringify(changed)
      await this.#store.saveRelayRecord({ topic, key, revision: (stored?.revision ?? 0) + 1, value })
      ;[stored] = await this.#store.relayRecords(topic, key)
      if (stored?.value === value) return changed
    }
    return fail('UNAVAILABLE', 'other relays keep changing this record: try again')
  }
}
