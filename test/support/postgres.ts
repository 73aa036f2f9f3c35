// A PostgreSQL cluster of our own, in a temporary folder on a loopback port. Nothing here needs vitest.
import { execFile } from 'node:child_process'
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import pg from 'pg'
import { freePort, serverFolder } from './programs.ts'

const DEBIAN = '/usr/lib/postgresql'
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : []

/** Where PostgreSQL's programs are, or undefined where it is not installed. */
export const postgresFolder = [
  ...versions.map((version) => join(DEBIAN, version, 'bin')),
  ...(process.env.PATH ?? '').split(delimiter),
].find((folder) => existsSync(join(folder, 'initdb')) && existsSync(join(folder, 'postgres')))

export const PASSWORD = 'hunter2-of-the-database'

/** `url` with other loopback ports as its hosts. */
export const atPorts = (url, ...ports) => url.replace(/@[^/]+/, `@${ports.map((port) => `127.0.0.1:${port}`)}`)

export async function query(url, text, values) {
  const client = new pg.Client(url)
  await client.connect()
  return (await client.query(text, values).finally(() => client.end())).rows
}

/**
 * `settings` go into postgresql.conf. The defaults are PostgreSQL's own, so commits are flushed to disk. `files` go into
 * the data folder. With `standbyOf`, a port, it streams from that cluster.
 */
export async function startPostgres(settings = {}, { files = {}, standbyOf } = {}) {
  if (!postgresFolder) throw new Error("PostgreSQL is not installed: on Debian, it is the package 'postgresql'")
  const { folder, write, inFolder } = serverFolder('postgres')
  const data = join(folder, 'data')
  const run = (program, ...args) => promisify(execFile)(join(postgresFolder, program), args, inFolder)
  const control = (...args) => run('pg_ctl', '-D', data, '-l', join(folder, 'log'), '-w', ...args)

  const port = await freePort()
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', ...settings }
  if (standbyOf) {
    all.primary_conninfo = `host=127.0.0.1 port=${standbyOf} user=vouchlog password=${PASSWORD}`
    await run('pg_basebackup', '-D', data, '-d', all.primary_conninfo, '--checkpoint=fast', '--no-sync')
    write('data/standby.signal', '')
  } else {
    const access = ['-U', 'vouchlog', '-A', 'scram-sha-256', `--pwfile=${write('password', PASSWORD)}`]
    await run('initdb', '-D', data, ...access, '-E', 'UTF8', '--no-locale', '--no-sync')
  }
  const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`)
  write('data/postgresql.auto.conf', lines.join(''))
  for (const [name, text] of Object.entries(files)) write(`data/${name}`, text)
  await control('start')

  const urlOf = (name) => `postgres://vouchlog:${PASSWORD}@127.0.0.1:${port}/${name}`
  let databases = 0
  return {
    port,
    start: () => control('start'),
    promote: () => control('promote'),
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
