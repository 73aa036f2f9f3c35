import { fail } from '../../protocol/errors.ts'

const MAX_PER_PARTY = 64
/** Once this many jobs are queued in all, only a party that has none is let in. */
const MAX_JOBS = 1024

/** Runs one job at a time, round robin between parties, so that a party waits for one job of each other party at most. */
export class FairQueue {
  readonly #jobsName: string
  /** Each party's jobs, as the functions that start them. The first job of the first party is running. */
  readonly #queues = new Map<string, (() => void)[]>()
  #length = 0

  /** `jobsName` is what a refusal calls the jobs. */
  constructor(jobsName: string) {
    this.#jobsName = jobsName
  }

  /** The jobs that are running or waiting. */
  get length(): number {
    return this.#length
  }

  async run<T>(party: string, job: () => Promise<T>): Promise<T> {
    const queue = this.#queues.get(party) ?? []
    if (queue.length >= MAX_PER_PARTY)
      fail('RATE_LIMITED', `${MAX_PER_PARTY} of your ${this.#jobsName} are waiting: try again in a second`)
    if (queue.length > 0 && this.#length >= MAX_JOBS)
      fail('RATE_LIMITED', `too many ${this.#jobsName} are waiting: ask one at a time, or try again in a second`)
    this.#queues.set(party, queue)
    await new Promise<void>((start) => {
      queue.push(start)
      if (++this.#length === 1) start()
    })
    try {
      return await job()
    } finally {
      this.#length--
      queue.shift()
      // Setting a key again after deleting it sends the party to the back of the map.
      this.#queues.delete(party)
      if (queue.length > 0) this.#queues.set(party, queue)
      this.#queues.values().next().value?.[0]?.()
    }
  }
}
