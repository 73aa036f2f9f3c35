// The contracts that a router works under, each registered or fetched once.
import { LRUCache } from 'lru-cache'
import type { Contract } from '../../contracts/document/model.ts'
import { termsOf } from '../../contracts/document/terms.ts'
import type { ContractTerms } from '../../protocol/contracts.ts'
import { fail, quote } from '../../protocol/errors.ts'
import type { Client } from '../client.ts'
import { readContract } from '../contracts.ts'
import { singleFlight } from '../waiting.ts'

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
    // The key is the text, so that an object which is changed between tasks counts as a new contract.
    const key = JSON.stringify(named)
    const get = this.#known.get(key) ?? singleFlight((shared) => this.#load(JSON.parse(key), shared))
    this.#known.set(key, get)
    return get(signal)
  }

  async #load(named: object | string, signal: AbortSignal): Promise<Agreement> {
    const found = typeof named === 'string' ? await this.#client.getContract({ id: named }, { signal }) : undefined
    if (found && !found.contract)
      fail('NOT_FOUND', `the contract ${quote(named)} has been erased: give it as contract instead`)
    const contract = await readContract(found?.contract ?? named)
    const { id } = found ?? (await this.#client.registerContract(contract, { signal }))
    return { id, contract, terms: termsOf(contract) }
  }
}
