// A PostgreSQL cluster of our own, in a temporary folder on a loopback port. Nothing here needs vitest.
import { execFile, execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import pg from 'pg'

const DEBIAN = '/usr/lib/postgresql'
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : []

/** Where PostgreSQL's programs are, or undefined where it is not installed. */
export const postgresFolder = [
  ...versions.map((version) => join(DEBIAN, version, 'bin')),
  ...(process.env.PATH ?? '').split(delimiter),
].find((folder) => existsSync(join(folder, 'initdb')) && existsSync(join(folder, 'postgres')))

export const PASSWORD = 'hunter2-of-the-database'

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await new Promise((closed) => server.close(closed))
  return port
}

export async function query(url, text, values) {
  const client = new pg.Client(url)
  await client.connect()
  return (await client.query(text, values).finally(() => client.end())).rows
}

/** `settings` go into postgresql.conf. The defaults are PostgreSQL's own, so commits are flushed to disk. */
export async function startPostgres(settings = {}) {
  if (!postgresFolder) throw new Error("PostgreSQL is not installed: on Debian, it is the package 'postgresql'")
  const folder = mkdtempSync(join(tmpdir(), 'vouchlog-postgres-'))
  const data = join(folder, 'data')
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres']))
  const user = process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined
  if (user) chownSync(folder, user.uid, user.gid)
  const run = (program, ...args) => promisify(execFile)(join(postgresFolder, program), args, { ...user, cwd: folder })
  const control = (...args) => run('pg_ctl', '-D', data, '-l', join(folder, 'log'), '-w', ...args)

  writeFileSync(join(folder, 'password'), PASSWORD)
  const access = ['-U', 'vouchlog', '-A', 'scram-sha-256', '--pwfile=password']
  await run('initdb', '-D', data, ...access, '-E', 'UTF8', '--no-locale', '--no-sync')
  const port = await freePort()
  const lines = Object.entries({ port, listen_addresses: '127.0.0.1', unix_socket_directories: '', ...settings })
  writeFileSync(join(data, 'postgresql.auto.conf'), lines.map(([name, value]) => `${name} = '${value}'\n`).join(''))
  await control('start')

  const urlOf = (name) => `postgres://vouchlog:${PASSWORD}@127.0.0.1:${port}/${name}`
  let databases = 0
  return {
    port,
    start: () => control('start'),
    /** `immediate` is a crash: the next start recovers from the write-ahead log. */
    stop: (mode = 'fast') => control('stop', '-m', mode),
    /** The URL of a new, empty database. */
    async createDatabase(options = '') {
      const name = `registry_${databases++}`
      await query(urlOf('postgres'), `create database ${name} ${options}`)
      return urlOf(name)
    },
    async close() {
      if (existsSync(join(data, 'postmaster.pid'))) await control('stop', '-m', 'immediate')
      rmSync(folder, { recursive: true, force: true })
    },
  }
}
