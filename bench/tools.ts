// Everything besides routing: proofs, the past, the console, MCP, and the commands.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client as McpClient } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import type { Baselines } from './baselines.ts'
import { histories, withRegistry } from './core.ts'
import { httpRequest } from './load.ts'
import { inTurn, reportAmount, reportRate, trial } from './report.ts'
import { ADMIN_KEY, CLI, medianTime, newFolder, type Vouchlog } from './stage.ts'
import { below, credentialBatch, type Keys, observations, type Pool, sendAll } from './workload.ts'

const POOL = { skill: 'code', size: 10_000 }

async function overHttp(server: Vouchlog, keys: Keys, { read }: Baselines): Promise<void> {
  const { urls, admin } = server
  const { log_size } = await admin.health()
  const get = (work: string, path: () => string): Promise<unknown> =>
    trial(work, { urls, reads: 20_000, make: () => httpRequest('GET', path(), ADMIN_KEY) }, read, 2)
  await trial('History, 10 entries with proofs', histories(server, keys, POOL, 10), read, 2)
  await get('The proof of a random entry', () => `/v1/entries/${below(log_size)}/proof`)
  await get('A status list', () => '/v1/status-lists/0')
  await get("The console's page", () => '/')
  await get("The console's 50 rows of 10,000", () => `/v1/leaderboard?skill=code&limit=50&offset=${50 * below(20)}`)
  const past = (): Promise<unknown> => admin.rank({ skill: 'code', log_size: log_size - below(100_000) })
  reportAmount('`as_of` among 10,000 delegates, never asked before', (await medianTime(past)) * 1000, 'ms')
}

async function overMcp(server: Vouchlog, keys: Keys): Promise<void> {
  const client = new McpClient({ name: 'bench', version: '1' })
  const env = { VOUCHLOG_URL: server.url, VOUCHLOG_API_KEY: keys.routers[0] as string }
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], env }))
  const perSecond = await inTurn(async () => {
    if ((await client.callTool({ name: 'rank', arguments: { skill: 'code' } })).isError) throw new Error('MCP refused')
  })
  reportAmount('A ranking through MCP', 1000 / perSecond, 'ms')
  await client.close()
}

async function commands(server: Vouchlog): Promise<void> {
  reportAmount('`vouchlog --help`', (await medianTime(() => server.command('--help'))) * 1000, 'ms')
  reportAmount('`vouchlog rank`', (await medianTime(() => server.command('rank', 'code'))) * 1000, 'ms')
  for (const [agents, tasks] of [
    [134, 500],
    [2000, 500],
  ] as const) {
    const file = join(newFolder(), 'results.csv')
    const rows = Array.from(
      { length: agents * tasks },
      (_, n) => `agent-${Math.floor(n / tasks)},task-${n % tasks},${below(2)}`,
    )
    writeFileSync(file, `agent,task,score\n${rows.join('\n')}\n`)
    const seconds = await server.command(
      'import',
      file,
      '--issuer',
      'lab',
      '--skill',
      `imported-${agents}`,
      '--register',
    )
    reportAmount(`\`vouchlog import\`, ${agents} agents on ${tasks} tasks`, seconds, 's')
  }
}

export function tools(baselines: Baselines): Promise<void> {
  return withRegistry(POOL, async (server, keys) => {
    await sendAll(server, 1000, () => observations(POOL, keys, 100))
    await overHttp(server, keys, baselines)
    await overMcp(server, keys)
    await commands(server)
  })
}

/** Whole commands, start-up included, on a log that is nearly all one kind of entry. */
export async function audit({ write, verify }: Baselines): Promise<void> {
  const pool: Pool = { skill: 'code', size: 1000 }
  async function exportAndAudit(server: Vouchlog, kind: string): Promise<number> {
    const folder = newFolder()
    const { log_size } = await server.admin.health()
    reportRate(
      `Export of ${log_size.toLocaleString('en')} entries, mostly ${kind}`,
      log_size / (await server.command('export', folder)),
      write,
    )
    return log_size / (await server.command('audit', '--dir', folder))
  }
  await withRegistry(pool, async (server, keys) => {
    await sendAll(server, 1000, () => credentialBatch(pool, keys))
    reportRate('Offline audit of them', await exportAndAudit(server, 'credentials'), verify, 0.5)
  })
  await withRegistry(pool, async (server, keys) => {
    await sendAll(server, 5000, () => observations(pool, keys, 100))
    reportRate('Offline audit of them', await exportAndAudit(server, 'observations'), write, 20)
  })
}
