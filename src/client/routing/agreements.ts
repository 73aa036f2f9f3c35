// The contracts that a router works under, each registered or fetched once.
import { LRUCache } from 'lru-cache'
import type { Contract } from '../../contracts/document/model.ts'
import { termsOf } from '../../contracts/document/terms.ts'
import type { ContractTerms } from '../../protocol/contracts.ts'
import { fail, quote } from '../../protocol/errors.ts'
import type { Client } from '../client.ts'
import { readContract } from '../contracts.ts'
import { shared } from '../waiting.ts'

/** A registered contract. */
export interface Agreement {
  id: string
  contract: Contract
  terms: ContractTerms
}

export class Agreements {
  readonly #client: Client
  readonly #known = new LRUCache<string, (signal: AbortSignal) => Promise<Agreement>>({ max: 256 })

  constructor(client: Client) {
    this.#client = client
  }

  /** `named` is a document or an id. */
  get(named: object | string, signal: AbortSignal): Promise<Agreement> {
    // By its text, so that an object which is changed between tasks is another contract.
    const key = JSON.stringify(named)
    const get =
      this.#known.get(key) ??
      shared((ours) => (typeof named === 'string' ? this.#lookUp(named, ours) : this.#register(JSON.parse(key), ours)))
    this.#known.set(key, get)
    return get(signal)
  }

  async #register(document: object, signal: AbortSignal): Promise<Agreement> {
    const contract = await readContract(document)
    return { id: (await this.#client.registerContract(contract, { signal })).id, contract, terms: termsOf(contract) }
  }

  async #lookUp(id: string, signal: AbortSignal): Promise<Agreement> {
    const found = await this.#client.getContract({ id }, { signal })
    const contract = await readContract(
      found.contract ?? fail('NOT_FOUND', `the contract ${quote(id)} has been erased: give it as contract instead`),
    )
    return { id: found.id, contract, terms: termsOf(contract) }
  }
}
