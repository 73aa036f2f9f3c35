// `npm run bench` runs all but the long parts; `npm run bench -- reads scale` runs those named. It prints Markdown.
import { availableParallelism, cpus } from 'node:os'
import { type Baselines, measureBaselines } from './baselines.ts'
import { cascades, reads, writes } from './core.ts'
import { disk } from './disk.ts'
import { events } from './events.ts'
import { following } from './following.ts'
import { hosts } from './hosts.ts'
import { importing } from './importing.ts'
import { library } from './library.ts'
import { proxy } from './proxy.ts'
import { heading } from './report.ts'
import { scale } from './scale.ts'
import { statusLists } from './status-lists.ts'
import { audit, tools } from './tools.ts'
import { witnesses } from './witnesses.ts'

const PARTS: Record<string, (baselines: Baselines) => Promise<void>> = {
  writes,
  reads,
  cascades,
  events,
  audit,
  tools,
  importing,
  library,
  proxy,
  following,
  hosts,
  witnesses,
}

const LONG_PARTS: typeof PARTS = {
  disk,
  scale: (baselines) => scale(baselines, 10),
  'status-lists': statusLists,
  'scale-one-skill': (baselines) => scale(baselines, 1),
}
const ALL = { ...PARTS, ...LONG_PARTS }

const named = process.argv.slice(2)
const unknown = named.find((name) => !(name in ALL))
if (unknown) throw new Error(`there is no part "${unknown}": choose from ${Object.keys(ALL).join(', ')}`)

console.log(
  `Node ${process.version}, ${availableParallelism()} cores (${cpus()[0]?.model}), 64 connections on loopback`,
)
heading('Baselines')
const baselines = await measureBaselines()
for (const name of named.length > 0 ? named : Object.keys(PARTS)) {
  heading(name.replace(/^./, (letter) => letter.toUpperCase()))
  await ALL[name]?.(baselines)
}
