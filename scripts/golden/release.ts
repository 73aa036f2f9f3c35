// A registry of the release, in memory, driven through its own use cases.
import { createHash } from 'node:crypto'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import Sqlite from 'better-sqlite3'
import { drizzle } from 'drizzle-orm/better-sqlite3'
import { migrate } from 'drizzle-orm/better-sqlite3/migrator'
import { FIXTURE_SETTINGS } from '../../test/audit/fixture.ts'
import { answer } from '../../test/rule1/golden.ts'

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]

/** The release draws salts in blocks of this many bytes. Random ones would be half of a compressed log. */
const SALT_BLOCK = 12_288
const getRandomValues = crypto.getRandomValues.bind(crypto)
crypto.getRandomValues = (bytes) => (bytes.length === SALT_BLOCK ? bytes : getRandomValues(bytes))

function dice(name: string) {
  let drawn = 0
  const between = (low = 0, high = 1): number =>
    low + ((high - low) * createHash('sha256').update(`${name} ${drawn++}`).digest().readUInt32BE()) / 2 ** 32
  return {
    between,
    chance: (share: number): boolean => between() < share,
    oneOf: <T>(items: readonly T[]): T => items[Math.floor(between(0, items.length))],
  }
}

export async function openRelease(checkout: string, name: string) {
  const load = (path: string) => import(pathToFileURL(resolve(checkout, 'src', path)).href)
  const paths = ['registry/registry', 'registry/keyring', 'registry/call', 'registry/operations/index']
  const modules = [...paths, 'store/sqlite/store', 'trust/index', 'protocol/routes/index']
  const { Registry, Keyring, readSecret, Call, HANDLERS, SqliteStore, summariseObservations, ROUTES } = Object.assign(
    {},
    ...(await Promise.all(modules.map((path) => load(`${path}.ts`)))),
  )
  const db = drizzle(new Sqlite(':memory:'))
  migrate(db, { migrationsFolder: join(checkout, 'migrations/sqlite') })
  let now = Date.parse('2026-01-05T10:00:00Z')
  const registry = await Registry.open({
    store: new SqliteStore(db),
    keyring: new Keyring(readSecret(FIXTURE_SETTINGS.secret, 'the secret')),
    record: { read: async () => undefined, write: async () => {} },
    clock: () => now,
    publicUrl: FIXTURE_SETTINGS.publicUrl,
    snapshotEvery: Infinity,
  })
  const { state, store, live } = registry
  if (state.settings.policy.rule !== 1) throw new Error(`${checkout} is not the release: it does not start on rule 1`)
  const questions = []
  let tasks = 0

  const call = async (by: string, operation: string, input: object) =>
    HANDLERS[operation](new Call(registry, state.parties.get(by)), ROUTES[operation].input.parse(input))
  const ask = (asked: object): void => {
    const question = { size: state.size, time: now, ...asked }
    questions.push({
      ...question,
      answer: answer({ state, ranker: live.ranker, summarise: summariseObservations }, question),
    })
  }
  return {
    ...dice(name),
    state,
    call,
    /** The time so many milliseconds from now. */
    time: (offset = 0): string => new Date(now + offset).toISOString(),
    wait(ms: number): void {
      now += Math.round(ms)
    },
    async enrol(id: string, role: string, more = {}): Promise<string> {
      const accreditation = role === 'issuer' ? { claim_types: '*', skills: '*' } : undefined
      await call('admin', 'enrol', { id, role, accreditation, ...more })
      return id
    },
    card: (delegate_id: string, name: string, model_version: string, quality_score?: number) =>
      call('admin', 'putCard', { delegate_id, model_version, capabilities: [{ name, quality: { quality_score } }] }),
    attest: (issuer: string, skill: string, delegate_id: string, score: number, more = {}) =>
      call(issuer, 'attest', {
        skill,
        delegate_id,
        claim_type: 'externally_benchmarked',
        benchmark: 'main',
        quality_score: Math.round(score * 1e4) / 1e4,
        sample_size: 300,
        ...more,
      }),
    /** A result is a score, null for a timeout, or the members of an observation. Returns the observations. */
    async report(by: string, skill: string, delegate_id: string, results: unknown[], more = {}) {
      const timeout = { error: { code: 'TIMEOUT', category: 'transport' } }
      const observations = results.map((result) => ({
        task_id: `t${tasks++ % 10_000}`,
        skill,
        delegate_id,
        ...more,
        ...(typeof result === 'number' ? { score: result } : ((result as object) ?? timeout)),
      }))
      await call(by, 'observe', { observations })
      return observations
    },
    ask: (asker: string, filters: object, { limit = 8, seeds = 40 } = {}): void =>
      ask({ asker, filters, limit, seeds }),
    askSummary: (summary: object): void => ask({ summary }),
    async close() {
      const [leaves, annexes] = [await store.entries(0, state.size), await store.annexes(0, state.size, state.size)]
      await registry.close()
      return { leaves, annexes, questions }
    },
  }
}

export type Release = Awaited<ReturnType<typeof openRelease>>

/** The score that `score` becomes on work that is easier by so many log-odds. */
export const eased = (score: number, logOdds: number): number => 1 / (1 + (1 / score - 1) * Math.exp(-logOdds))

export const times = <T>(count: number, make: (n: number) => T): T[] => Array.from({ length: count }, (_, n) => make(n))
