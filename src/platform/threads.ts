import { Piscina } from 'piscina'

type Options = NonNullable<ConstructorParameters<typeof Piscina>[0]>

/** Threads that run `file`. They start with the first task, and keep the process alive only while busy. */
export function threadPool<Task, Result>(file: URL, options: Options): Piscina<Task, Result> {
  const pool = new Piscina<Task, Result>({
    filename: file.href,
    minThreads: 0,
    idleTimeout: Number.POSITIVE_INFINITY,
    stricterFIFO: true,
    recordTiming: false,
    execArgv: [],
    ...options,
  })
  // A thread that dies while starting would leave its tasks queued. `destroy` rejects them; the pool stays usable.
  pool.on('workerDestroy', () =>
    queueMicrotask(() => pool.threads.length === 0 && pool.queueSize > 0 && pool.destroy()),
  )
  // The failure reaches callers through their tasks. Unheard, this event would end the process.
  pool.on('error', () => {})
  return pool
}
