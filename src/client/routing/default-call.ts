// The routing loop's own `call`, which speaks the protocol that a delegate's card names.
import { LdpError, quote } from '../../protocol/errors.ts'
import type { A2aCaller, A2aOptions } from '../a2a/call.ts'
import type { Client } from '../client.ts'
import { LdpCaller, type LdpCallerOptions } from '../ldp/caller.ts'
import { singleFlight } from '../waiting.ts'
import { awaitRegistry, type PreparedTask } from './prepared-task.ts'
import { Protocols } from './protocols.ts'
import type { Assignment, Handling, Work } from './task.ts'

export interface ProtocolOptions {
  /** By default it calls in the name and trust domain that the registry knows it by. */
  ldp?: LdpCallerOptions
  a2a?: A2aOptions
}

type Limits = Pick<PreparedTask, 'timeoutMs' | 'signal'>

/** The errors that speaking the wrong protocol can cause. */
const MISMATCHES = ['HTTP_ERROR', 'INVALID_REPLY', 'UNSUPPORTED_PROTOCOL']

export class DefaultCall {
  readonly #options: ProtocolOptions
  readonly #protocols: Protocols
  readonly #identify: (signal: AbortSignal) => Promise<LdpCaller>
  #ldp: LdpCaller | undefined
  #a2a: Promise<A2aCaller> | undefined

  constructor(client: Client, options: ProtocolOptions) {
    this.#options = options
    this.#protocols = new Protocols(client)
    this.#identify = singleFlight(async (signal) => {
      const { id, trust_domain } = await client.whoami({}, { signal })
      this.#ldp = new LdpCaller({ id, trustDomain: trust_domain, ...options.ldp })
      return this.#ldp
    })
  }

  async forTask(limits: Limits, onEvent: Handling['onEvent']): Promise<Pick<PreparedTask, 'call' | 'beforeCall'>> {
    const ldp = await awaitRegistry(limits, this.#identify)
    return {
      beforeCall: async (picked) => {
        // The fallbacks' cards are read now, so that they can be called if the registry then goes down.
        for (const target of picked.decision?.targets ?? []) this.#protocols.refresh(target)
        const reading = picked.decision && this.#protocols.refresh(picked)
        if (reading) await awaitRegistry({ signal: limits.signal }, () => reading).catch(() => {})
        if (this.#protocols.agentAt(picked)) await this.#loadA2a()
      },
      call: (assignment) =>
        this.#call(ldp, assignment, onEvent).catch((error) => {
          if (MISMATCHES.includes(error?.code)) this.#protocols.doubt(assignment)
          throw error
        }),
    }
  }

  /** Ends the LDP sessions, and waits for A2A cancellations. */
  async close(): Promise<void> {
    await Promise.all([this.#ldp?.close(), this.#a2a?.then((a2a) => a2a.close())])
  }

  /** Only a router that meets an A2A agent pays for loading the SDK. */
  #loadA2a(): Promise<A2aCaller> {
    this.#a2a ??= import('../a2a/call.ts').then(({ A2aCaller }) => new A2aCaller(this.#options.a2a))
    return this.#a2a
  }

  async #call(ldp: LdpCaller, assignment: Assignment, onEvent: Handling['onEvent']): Promise<Work> {
    const { endpoint, ...task } = assignment
    if (endpoint === null) {
      const message = `the card of ${quote(task.delegate_id)} has no endpoint: add one, or give the router a call function`
      throw new LdpError({ code: 'NO_ENDPOINT', category: 'identity', message })
    }
    const agent = this.#protocols.agentAt(assignment)
    if (agent) return (await this.#loadA2a()).call(agent, assignment, onEvent)
    // The attempt's signal already carries the timeout.
    const { output, provenance } = await ldp.submit(endpoint, { ...task, timeoutMs: Number.POSITIVE_INFINITY })
    return { output, provenance }
  }
}
