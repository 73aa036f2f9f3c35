// Ed25519 on libsodium, for Node: about twice as fast as node:crypto, and spread over the cores.
import nodeModule from 'node:module'
import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'

type Sodium = typeof import('sodium-native')

/** Small enough that answers flow back early, and that the main thread's share delays nothing else by a millisecond. */
const CHUNK = 16
/** A worker holds this many checks before the main thread, which has requests to serve, takes any. */
const MIN_BACKLOG = 64
/** Enough to keep a worker busy while the main thread commits. */
const MAX_BACKLOG = 256

// Resolved when first needed and never bundled: the addon is found relative to its own package.
const load = nodeModule.createRequire(import.meta.url)

export function sodiumSigner(seed: Uint8Array): (message: Uint8Array) => Uint8Array {
  const sodium: Sodium = load('sodium-native')
  const secretKey = Buffer.alloc(sodium.crypto_sign_SECRETKEYBYTES)
  sodium.crypto_sign_seed_keypair(Buffer.alloc(sodium.crypto_sign_PUBLICKEYBYTES), secretKey, seed as Buffer)
  return (message) => {
    const signature = Buffer.allocUnsafe(sodium.crypto_sign_BYTES)
    sodium.crypto_sign_detached(signature, message as Buffer, secretKey)
    return signature
  }
}

/** Workers run this function's source text, so it may use only its arguments and globals. */
function verify(sodium: Sodium, jws: string, x: string): boolean {
  const dot = jws.lastIndexOf('.')
  const signature = Buffer.from(jws.slice(dot + 1), 'base64url')
  const key = Buffer.from(x, 'base64url')
  if (signature.length !== 64 || key.length !== 32) return false
  return sodium.crypto_sign_verify_detached(signature, Buffer.from(jws.slice(0, dot)), key)
}

const WORKER_SOURCE = `
  const { parentPort, workerData } = require('node:worker_threads')
  const sodium = require(workerData)
  const verify = ${verify}
  parentPort.on('message', ([tokens, keys]) => parentPort.postMessage(tokens.map((jws, i) => verify(sodium, jws, keys[i]))))
`

interface Check {
  jws: string
  x: string
  resolve(valid: boolean): void
  reject(error: Error): void
}

/** One worker thread, started by its first chunk and again after it dies. It answers in order. */
class Lane {
  readonly sent: Check[] = []
  readonly #onRoom: () => void
  #worker: Worker | undefined

  constructor(onRoom: () => void) {
    this.#onRoom = onRoom
  }

  send(checks: Check[]): void {
    this.#worker ??= this.#start()
    if (this.sent.length === 0) this.#worker.ref()
    this.sent.push(...checks)
    this.#worker.postMessage([checks.map((check) => check.jws), checks.map((check) => check.x)])
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate()
  }

  #start(): Worker {
    const worker = new Worker(WORKER_SOURCE, {
      eval: true,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 3 },
      workerData: load.resolve('sodium-native'),
    })
    let cause: unknown
    worker.on('message', (verdicts: boolean[]) => {
      for (const [i, check] of this.sent.splice(0, verdicts.length).entries()) check.resolve(verdicts[i] === true)
      if (this.sent.length === 0) worker.unref()
      this.#onRoom()
    })
    worker.on('error', (error) => {
      cause = error
    })
    worker.on('exit', () => {
      this.#worker = undefined
      for (const check of this.sent.splice(0)) check.reject(new Error('a signature worker stopped', { cause }))
      this.#onRoom()
    })
    return worker
  }
}

export interface VerifierPool {
  /** Checks the Ed25519 signature alone; `signatureCheckWith` adds the rules of JWS. */
  check(jws: string, key: { x: string }): Promise<boolean>
  /** Answers the checks that are waiting, then stops the threads. */
  close(): Promise<void>
}

export function startVerifierPool(): VerifierPool {
  const sodium: Sodium = load('sodium-native')
  const lanes = Array.from({ length: Math.max(1, availableParallelism() - 1) }, () => new Lane(schedule))
  const queue: Check[] = []
  let scheduled = false
  let closed = false

  function schedule(): void {
    if (scheduled || queue.length === 0) return
    scheduled = true
    setImmediate(dispatch)
  }

  function dispatch(): void {
    scheduled = false
    const lone = queue.length === 1 && lanes.every((lane) => lane.sent.length === 0)
    while (!lone && queue.length > 0) {
      const lane = lanes.reduce((best, next) => (next.sent.length < best.sent.length ? next : best))
      if (lane.sent.length >= Math.min(MAX_BACKLOG, Math.max(MIN_BACKLOG, queue.length))) break
      const chunk = queue.splice(0, CHUNK)
      try {
        lane.send(chunk)
      } catch {
        // The system has no thread to give.
        runHere(chunk)
        break
      }
    }
    runHere(queue.splice(0, CHUNK))
    schedule()
  }

  function runHere(checks: Check[]): void {
    for (const { jws, x, resolve } of checks) resolve(verify(sodium, jws, x))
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
      for (const waiting of [queue, ...lanes.map((lane) => lane.sent)]) runHere(waiting.splice(0))
      await Promise.all(lanes.map((lane) => lane.stop()))
    },
  }
}
