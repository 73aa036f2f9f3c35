// Servers under test, each in a process of its own, and the data that they are given.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { type Client, createClient } from '../src/client/client.ts'

export const CLI = process.env.BENCH_CLI ?? fileURLToPath(new URL('../dist/cli.js', import.meta.url))
export const ADMIN_KEY = `bench-${crypto.randomUUID()}`
export const SECRET = Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString('hex')

const scratch = mkdtempSync(join(tmpdir(), 'vouchlog-bench-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))
process.on('SIGINT', () => process.exit(130))

export const newFolder = (): string => mkdtempSync(join(scratch, 'run-'))

export interface Process {
  url: string
  signal(name: NodeJS.Signals): void
  /** The most memory that it has had resident, in MB. */
  peakMemory(): number
  /** The processor time that it has used, in seconds. */
  cpuTime(): number
  stop(): Promise<unknown>
}

export async function startProcess(args: string[], env: Record<string, string> = {}): Promise<Process> {
  const child = spawn(process.execPath, args, {
    env: { PATH: process.env.PATH, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const kill = (): unknown => child.kill('SIGKILL')
  process.on('exit', kill)
  const exited = once(child, 'exit').finally(() => process.off('exit', kill))
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      const listening = /listening on (http:[^\s"]+)/.exec(String(chunk))?.[1]
      if (listening) resolve(listening)
    })
    exited.then(() => reject(new Error(`${args.join(' ')} did not start`)))
  })
  return {
    url,
    signal: (name) => child.kill(name),
    peakMemory: () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024,
    cpuTime() {
      const [user, system] = readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(' ').slice(13, 15)
      return (Number(user) + Number(system)) / 100
    },
    stop: () => {
      child.kill()
      return exited
    },
  }
}

export interface Target {
  urls: string[]
  admin: Client
}

export const targetAt = (...urls: string[]): Target => ({
  urls,
  admin: createClient({ url: urls[0] as string, apiKey: ADMIN_KEY }),
})

export interface Vouchlog extends Process, Target {
  home: string
  /** Runs a command against this server, and returns how many seconds it took. */
  command(...args: string[]): Promise<number>
}

export async function startVouchlog(home = newFolder(), env: Record<string, string> = {}): Promise<Vouchlog> {
  const settings = {
    VOUCHLOG_HOME: home,
    VOUCHLOG_ADMIN_KEY: ADMIN_KEY,
    VOUCHLOG_SECRET: SECRET,
    VOUCHLOG_LOG_LEVEL: 'error',
    ...env,
  }
  const flags = process.env.BENCH_NODE_FLAGS?.split(' ') ?? []
  const server = await startProcess([...flags, CLI, 'serve', '--port', '0'], settings)
  const command = (...args: string[]): Promise<number> =>
    timed(() => promisify(execFile)(process.execPath, [CLI, ...args], { env: settings, maxBuffer: 1 << 30 }))
  return { ...server, ...targetAt(server.url), home, command }
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return (performance.now() - start) / 1000
}

export async function medianTime(work: () => unknown): Promise<number> {
  const times = []
  for (let run = 0; run < 9; run++) times.push(await timed(work))
  return times.sort((a, b) => a - b)[4] as number
}
