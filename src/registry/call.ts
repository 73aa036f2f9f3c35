import type { Input, Operation, Reply } from '../protocol/routes/index.ts'
import type { Party } from '../state/rows.ts'
import type { Write } from './ledger/queue.ts'
import type { Registry } from './registry.ts'

type WriteOptions = Omit<Write<unknown>, 'by' | 'keyId' | 'idempotency' | 'apply'>

/** One request, as a handler sees it. */
export class Call {
  readonly registry: Registry
  readonly caller: Party
  readonly #idempotency: Write<unknown>['idempotency']

  constructor(registry: Registry, caller: Party, idempotency?: Write<unknown>['idempotency']) {
    this.registry = registry
    this.caller = caller
    this.#idempotency = idempotency
  }

  /** Logs what `apply` appends. A request writes once, and a retry gets what `apply` first returned. */
  write<T>(apply: Write<T>['apply'], options?: WriteOptions): Promise<T> {
    const { id, key_ids } = this.caller
    const idempotency = this.#idempotency
    return this.submit({ by: id, keyId: key_ids.at(-1), idempotency, apply, ...options })
  }

  protected submit<T>(write: Write<T>): Promise<T> {
    const { ledger } = this.registry
    return write.prepare ? write.prepare().then(() => ledger.write(write)) : ledger.write(write)
  }
}

/** A reply that is already JSON. */
export class Serialised {
  readonly json: string | Uint8Array

  constructor(json: string | Uint8Array) {
    this.json = json
  }
}

export type Handler<O extends Operation> = (
  call: Call,
  input: Input<O>,
) => Promise<Reply<O> | Serialised> | Reply<O> | Serialised
export type Handlers = { [O in Operation]: Handler<O> }
