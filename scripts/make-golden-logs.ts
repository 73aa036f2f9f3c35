// Writes test/fixtures/rule1 with the code of release 0.1.0 (commit ed5e6df), whose checkout it is given:
//   tsx scripts/make-golden-logs.ts PATH [NAME...]
// The logs stand for stored data. Write them again only to cover more, and never with later code.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { brotliCompressSync, constants } from 'node:zlib'
import { GOLDEN_LOGS, goldenPath } from '../test/rule1/golden.ts'
import { edges } from './golden/edges.ts'
import { randomWorlds } from './golden/random-worlds.ts'
import { openRelease } from './golden/release.ts'
import { largePools, scenes } from './golden/scenes.ts'

const STORIES = { scenes, edges, random: randomWorlds, large: largePools }

const [checkout, ...names] = process.argv.slice(2)
if (!checkout) throw new Error('give the path of a checkout of commit ed5e6df, with its packages installed')

for (const name of names.length > 0 ? names : GOLDEN_LOGS) {
  const release = await openRelease(checkout, name)
  await STORIES[name](release)
  const golden = await release.close()
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 10 }
  const bytes = brotliCompressSync(JSON.stringify(golden), { params })
  mkdirSync(dirname(goldenPath(name)), { recursive: true })
  writeFileSync(goldenPath(name), bytes)
  console.log(`${name}: ${golden.leaves.length} entries, ${golden.questions.length} questions, ${bytes.length} bytes`)
}
