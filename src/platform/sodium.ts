// Ed25519 on libsodium, for Node: about twice as fast as node:crypto, and spread over the cores.
import { availableParallelism } from 'node:os'
import sodium from 'sodium-native'
import { threadPool } from './threads.ts'
import verifyBatch from './verifier-thread.js'

/** Small enough that answers flow back early, and that the main thread's share delays nothing else by a millisecond. */
const BATCH = 16
/** A thread holds this many checks before the main thread, which has requests to serve, takes any. */
const MIN_BACKLOG = 64
/** Enough to keep a thread busy while the main thread commits. */
const MAX_BACKLOG = 256

export function sodiumSigner(seed: Uint8Array): (message: Uint8Array) => Uint8Array {
  const secretKey = Buffer.alloc(sodium.crypto_sign_SECRETKEYBYTES)
  sodium.crypto_sign_seed_keypair(Buffer.alloc(sodium.crypto_sign_PUBLICKEYBYTES), secretKey, seed as Buffer)
  return (message) => {
    const signature = Buffer.allocUnsafe(sodium.crypto_sign_BYTES)
    sodium.crypto_sign_detached(signature, message as Buffer, secretKey)
    return signature
  }
}

interface Check {
  jws: string
  x: string
  resolve(valid: boolean): void
  reject(error: Error): void
}

type Batch = Parameters<typeof verifyBatch>[0]

const batchOf = (checks: Check[]): Batch => [checks.map(({ jws }) => jws), checks.map(({ x }) => x)]

/** Without verdicts from a thread, the checks are made here. */
function answer(checks: Check[], verdicts: boolean[] = verifyBatch(batchOf(checks))): void {
  for (const [index, check] of checks.entries()) check.resolve(verdicts[index] === true)
}

export interface VerifierPool {
  /** Checks the Ed25519 signature alone; `signatureCheckWith` adds the rules of JWS. */
  check(jws: string, key: { x: string }): Promise<boolean>
  /** Answers the checks that are waiting, then stops the threads. */
  close(): Promise<void>
}

export function startVerifierPool(): VerifierPool {
  const threads = Math.max(1, availableParallelism() - 1)
  const pool = threadPool<Batch, boolean[]>(new URL('./verifier-thread.js', import.meta.url), {
    maxThreads: threads,
    concurrentTasksPerWorker: MAX_BACKLOG,
    resourceLimits: { maxYoungGenerationSizeMb: 3 },
  })
  const queue: Check[] = []
  let sent = 0
  let scheduled = false
  let closed = false

  async function send(checks: Check[]): Promise<void> {
    sent += checks.length
    try {
      answer(checks, await pool.run(batchOf(checks)))
    } catch (cause) {
      if (closed || (cause as NodeJS.ErrnoException).code === 'ERR_WORKER_INIT_FAILED') answer(checks)
      else for (const check of checks) check.reject(new Error('a signature worker stopped', { cause }))
    }
    sent -= checks.length
  }

  function schedule(): void {
    if (scheduled || queue.length === 0) return
    scheduled = true
    setImmediate(dispatch)
  }

  // The main thread takes a lone check, and a share of a backlog. Against a task for each check, on two cores, that is
  // 2.7 times as fast one at a time, and 1.5 times in bulk.
  function dispatch(): void {
    scheduled = false
    const lone = queue.length === 1 && sent === 0
    const hasRoom = (): boolean => sent < threads * Math.min(MAX_BACKLOG, Math.max(MIN_BACKLOG, queue.length))
    while (!lone && queue.length > 0 && hasRoom()) void send(queue.splice(0, BATCH))
    answer(queue.splice(0, BATCH))
    schedule()
  }

  return {
    check: (jws, { x }) =>
      new Promise((resolve, reject) => {
        if (closed) throw new Error('the verifier pool is closed')
        queue.push({ jws, x, resolve, reject })
        schedule()
      }),
    async close(): Promise<void> {
      closed = true
      answer(queue.splice(0))
      await pool.destroy()
    },
  }
}
