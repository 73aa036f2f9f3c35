import { join } from 'node:path'
import type { Command } from 'commander'
import { addCommand, asNumber, type JsonOption } from '../command.ts'
import { clientFor } from '../connect.ts'
import { details, indented, print, printJson, show, withProgress } from '../output.ts'
import { untilStopped } from '../stopping.ts'

interface Options extends JsonOption {
  serve?: boolean
  port: number
}

async function demo(options: Options): Promise<void> {
  const [{ startServer }, { scratchFolder }, { Stage }, { DAY_MS }] = await Promise.all([
    import('../../hosts/node/server.ts'),
    import('../scratch.ts'),
    import('../demo/stage.ts'),
    import('../../protocol/values.ts'),
  ])
  const folder = scratchFolder()
  const calendar = { daysAgo: options.serve ? (await import('../demo/populate.ts')).DAYS + 1 : 0 }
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
    const stage = new Stage(await clientFor(url, api_key))
    if (!options.serve) {
      const figures = await (await import('../demo/story.ts')).tellStory(stage, options.json ? () => {} : print)
      if (options.json) printJson(figures)
      return
    }
    const { populate, SHARED_TASK } = await import('../demo/populate.ts')
    await withProgress('Days of history', (update) => populate(stage, calendar, update))
    const stopped = untilStopped()
    const { log_size } = await stage.admin.health()
    show(options, { url, api_key, log_size }, () =>
      print(
        `A demo registry is listening on ${url}, with ${log_size.toLocaleString('en')} entries of made-up history.`,
        '',
        ...indented(
          details([
            ['console', `${url}/`],
            ['sign in with', api_key],
          ]),
        ),
        '',
        'Or, in another terminal:',
        `  export VOUCHLOG_URL=${url} VOUCHLOG_API_KEY=${api_key}`,
        '  vouchlog rank code-repair --why',
        `  vouchlog lineage ${SHARED_TASK}`,
        '',
        'Ctrl-C stops it, and deletes its data.',
      ),
    )
    await stopped
  } finally {
    await close()
  }
}

export function addDemoCommand(program: Command): void {
  addCommand(program, 'demo', 'see it all work, on a throw-away registry', ['vouchlog demo', 'vouchlog demo --serve'])
    .option('--serve', 'fill the registry with weeks of history, and leave it running for the console')
    .option('--port <number>', 'the port; 0 takes a free one', asNumber, 0)
    .action(demo)
}
