// A PgBouncer of our own before a cluster, closed when the test ends.
import { rmSync } from 'node:fs'
import { onTestFinished } from 'vitest'
import { atPorts, PASSWORD, query } from './postgres.ts'
import { freePort, serverFolder, startListening } from './programs.ts'

export async function startPgBouncer(databaseUrl, settings = {}) {
  const { folder, write, inFolder } = serverFolder('pgbouncer')
  const port = await freePort()
  const lines = Object.entries({
    listen_addr: '127.0.0.1',
    listen_port: port,
    unix_socket_dir: '',
    auth_type: 'scram-sha-256',
    auth_file: write('users', `"vouchlog" "${PASSWORD}"\n`),
    admin_users: 'vouchlog',
    pool_mode: 'transaction',
    // So that a client's next transaction gets another server process.
    server_round_robin: 1,
    ...settings,
  }).map(([name, value]) => `${name} = ${value}\n`)
  const configure = (target) =>
    write('pgbouncer.ini', `[databases]\n* = host=127.0.0.1 port=${target}\n[pgbouncer]\n${lines.join('')}`)
  const stop = await startListening('pgbouncer', [configure(new URL(databaseUrl).port)], inFolder, port)
  onTestFinished(async () => {
    await stop('SIGKILL')
    rmSync(folder, { recursive: true })
  })
  const url = atPorts(databaseUrl, port)
  return {
    url,
    /** Sends later transactions to another cluster, while its clients stay connected. */
    async moveTo(target) {
      configure(target)
      for (const command of ['reload', 'wait_close']) await query(url.replace(/\w+$/, 'pgbouncer'), command)
    },
  }
}
