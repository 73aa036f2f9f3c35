// Remembers which protocol each delegate's card names, so that a call seldom waits for the registry.
import { LRUCache } from 'lru-cache'
import { type AgentInterface, agentInterfaceOf } from '../../a2a/interfaces.ts'
import type { Client } from '../client.ts'

export interface Addressee {
  delegate_id: string
  endpoint: string | null
}

interface Known {
  /** Absent for LDP, and until the card has been read. */
  agent?: AgentInterface
  isRead: boolean
  reading?: Promise<void>
  staleAt: number
}

const FRESH_MS = 60_000
const READ_MS = 5000

/** A card with a new endpoint is read before it is called. */
const keyOf = ({ delegate_id, endpoint }: Addressee): string => `${delegate_id}\n${endpoint}`

export class Protocols {
  readonly #client: Client
  readonly #known = new LRUCache<string, Known>({ max: 10_000 })

  constructor(client: Client) {
    this.#client = client
  }

  agentAt(addressee: Addressee): AgentInterface | undefined {
    return this.#known.get(keyOf(addressee))?.agent
  }

  /** Reads the card if it is new or stale. Returns the reading if a call should wait for it. It never rejects. */
  refresh(addressee: Addressee): Promise<void> | undefined {
    if (addressee.endpoint === null) return undefined
    const known = this.#known.get(keyOf(addressee)) ?? { isRead: false, staleAt: 0 }
    if (!known.reading && known.staleAt <= Date.now()) {
      this.#known.set(keyOf(addressee), known)
      known.reading = this.#read(addressee.delegate_id, known)
    }
    return known.isRead ? undefined : known.reading
  }

  /** After a failed call, since the card may have changed its protocol and kept its endpoint. */
  doubt(addressee: Addressee): void {
    const known = this.#known.get(keyOf(addressee))
    if (known) Object.assign(known, { isRead: false, staleAt: 0 })
  }

  async #read(id: string, known: Known): Promise<void> {
    // If the registry cannot answer, what was last known stays in use.
    const card = await this.#client.getCard({ id }, { signal: AbortSignal.timeout(READ_MS) }).catch(() => undefined)
    if (card) Object.assign(known, { agent: agentInterfaceOf(card), isRead: true, staleAt: Date.now() + FRESH_MS })
    known.reading = undefined
  }
}
