// Starts a throw-away registry, and either walks through it or fills it and leaves it running.
import { join } from 'node:path'
import { rotateSecret } from '../../hosts/node/rotate-secret.ts'
import { startServer } from '../../hosts/node/server.ts'
import { DAY_MS } from '../../protocol/values.ts'
import type { JsonOption } from '../command.ts'
import { clientFor } from '../connect.ts'
import { scratchFolder } from '../node/scratch.ts'
import { untilStopped } from '../node/stopping.ts'
import { details, indented, print, show, withProgress } from '../output.ts'
import { type Keep, LOOPBACK, startOutsiders } from './outsiders.ts'
import { DAYS, populate, SHARED_TASK } from './populate.ts'
import { DemoRegistry } from './registry.ts'
import { walkThrough } from './walkthrough.ts'

const DAY_SECONDS = DAY_MS / 1000
const OVERLAP_DAYS = 30
const READER_DAYS = 90

export async function runDemo(options: JsonOption & { serve?: boolean; port: number }): Promise<void> {
  const folder = scratchFolder()
  const calendar = { daysAgo: options.serve ? DAYS + 1 : 0 }
  const keys = join(folder, 'keys')
  const running: Parameters<Keep>[0][] = []
  const keep: Keep = (one) => {
    running.unshift(one)
    return one
  }
  const { url, registry } = keep(
    await startServer({
      ...LOOPBACK,
      port: options.port,
      data: join(folder, 'data'),
      keys,
      clock: () => Date.now() - Math.round(calendar.daysAgo * DAY_MS),
      onError: (error) => console.error(error),
    }),
  )
  try {
    const demo = new DemoRegistry(await clientFor(url, registry.adminKey))
    if (!options.serve) {
      const figures = await walkThrough(demo, options.json ? () => {} : print)
      return show(options, figures, () => [])
    }
    await withProgress('Days of history', (update) => populate(demo, calendar, update))
    const rotated = await rotateSecret(demo.admin, { keys, terms: { overlap_seconds: OVERLAP_DAYS * DAY_SECONDS } })
    const api_key = rotated.admin_key as string
    const admin = await clientFor(url, api_key)
    const reader = await admin.enrol({ id: 'partner', role: 'reader', expires_in_seconds: READER_DAYS * DAY_SECONDS })
    const witness_keys = await startOutsiders(admin, folder, keep)
    const stopped = untilStopped()
    const { log_size } = await admin.health()
    show(options, { url, api_key, reader_key: reader.api_key, witness_keys, log_size }, () => [
      `A demo registry is listening on ${url}, with ${log_size.toLocaleString('en')} entries of made-up history.`,
      '',
      indented(
        details([
          ['console', `${url}/`],
          ['sign in with', api_key],
          ['or, as a reader', reader.api_key],
          ...witness_keys.map((key): [string, string] => ['witness', key]),
        ]),
      ),
      '',
      'Or, in another terminal:',
      `  export VOUCHLOG_URL=${url} VOUCHLOG_API_KEY=${api_key}`,
      '  vouchlog rank code-repair --why',
      '  vouchlog alerts',
      '  vouchlog plan code-repair',
      '  vouchlog compare patchwright patchwright@1.1-rc --skill code-repair',
      `  vouchlog lineage ${SHARED_TASK}`,
      '',
      'Ctrl-C stops it, and deletes its data.',
    ])
    await stopped
  } finally {
    for (const one of running) await one.close()
  }
}
