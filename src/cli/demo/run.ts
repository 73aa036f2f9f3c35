// Starts a throw-away registry, and either walks through it or fills it and leaves it running.
import { join } from 'node:path'
import { startServer } from '../../hosts/node/server.ts'
import { DAY_MS } from '../../protocol/values.ts'
import type { JsonOption } from '../command.ts'
import { clientFor } from '../connect.ts'
import { scratchFolder } from '../node/scratch.ts'
import { untilStopped } from '../node/stopping.ts'
import { details, indented, print, show, withProgress } from '../output.ts'
import { DAYS, populate, SHARED_TASK } from './populate.ts'
import { DemoRegistry } from './registry.ts'
import { walkThrough } from './walkthrough.ts'

export async function runDemo(options: JsonOption & { serve?: boolean; port: number }): Promise<void> {
  const folder = scratchFolder()
  const calendar = { daysAgo: options.serve ? DAYS + 1 : 0 }
  const { url, registry, close } = await startServer({
    host: '127.0.0.1',
    port: options.port,
    data: join(folder, 'data'),
    keys: join(folder, 'keys'),
    clock: () => Date.now() - Math.round(calendar.daysAgo * DAY_MS),
    onError: (error) => console.error(error),
  })
  try {
    const api_key = registry.adminKey as string
    const demo = new DemoRegistry(await clientFor(url, api_key))
    if (!options.serve) {
      const figures = await walkThrough(demo, options.json ? () => {} : print)
      return show(options, figures, () => [])
    }
    await withProgress('Days of history', (update) => populate(demo, calendar, update))
    const stopped = untilStopped()
    const { log_size } = await demo.admin.health()
    show(options, { url, api_key, log_size }, () => [
      `A demo registry is listening on ${url}, with ${log_size.toLocaleString('en')} entries of made-up history.`,
      '',
      indented(
        details([
          ['console', `${url}/`],
          ['sign in with', api_key],
        ]),
      ),
      '',
      'Or, in another terminal:',
      `  export VOUCHLOG_URL=${url} VOUCHLOG_API_KEY=${api_key}`,
      '  vouchlog rank code-repair --why',
      '  vouchlog plan code-repair',
      '  vouchlog compare patchwright patchwright@1.1-rc --skill code-repair',
      `  vouchlog lineage ${SHARED_TASK}`,
      '',
      'Ctrl-C stops it, and deletes its data.',
    ])
    await stopped
  } finally {
    await close()
  }
}
