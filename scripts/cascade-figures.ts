// Prints the table in docs/cascades.md: real results, replayed through `createRouter` and a real server.
// Usage, after a build: npx tsx scripts/cascade-figures.ts [--seeds N] [--without AGENT] MATRIX.csv
import { parseArgs } from 'node:util'
import pMap from 'p-map'
import { startVouchlog } from '../bench/stage.ts'
import { createClient, createRouter } from '../src/client/index.ts'
import { readMatrix } from '../src/importers/observations/matrix.ts'
import { alone, meanOutcome, type Outcome, type PricedMatrix } from '../src/simulation/cascade-replay.ts'
import { Random } from '../src/simulation/random.ts'
import { splitTasks } from '../src/simulation/scenarios/replay.ts'

interface Setting {
  name: string
  /** What the router is told, and what its check really misses. */
  miss_rate?: number
  misses: number
  hasBudget?: boolean
}

const SETTINGS: Setting[] = [
  { name: '`miss_rate: 0`, with a perfect check', miss_rate: 0, misses: 0 },
  { name: "The same, with the best agent's cost as `budget_usd`", miss_rate: 0, misses: 0, hasBudget: true },
  { name: 'The default, with a check that passes a fifth of wrong answers', misses: 0.2 },
  { name: 'The default, with a perfect check', misses: 0 },
]

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seeds: { type: 'string', default: '20' }, without: { type: 'string', multiple: true } },
})
const { scores, costs } = await readMatrix(positionals[0] as string, console.warn, values)
if (!costs) throw new Error('the file needs a cost for every agent')
const matrix: PricedMatrix = { scores, costs }

const server = await startVouchlog()
const clientOf = async (party: Parameters<typeof server.admin.enrol>[0]) =>
  createClient({ url: server.url, apiKey: (await server.admin.enrol(party)).api_key })
const accreditation = { claim_types: ['externally_benchmarked' as const], skills: '*' as const }
const lab = await clientOf({ id: 'lab', role: 'issuer', accreditation })

/** Each run has a skill, delegates and a router of its own, so that none learns from another. */
async function play(setting: Setting, seed: number): Promise<{ leader: Outcome; cascade: Outcome }> {
  const skill = `run-${SETTINGS.indexOf(setting)}-${seed}`
  const random = new Random(`cascade figures ${seed}`)
  const { sample, live } = splitTasks(scores, random)
  const attested = scores.map((_, agent) => alone(matrix, agent, sample))
  const ids = attested.map((_, agent) => `${skill}-${agent}`)
  for (const [agent, { solved, cost_usd }] of attested.entries()) {
    const delegate_id = ids[agent] as string
    await server.admin.putCard({ delegate_id, model_version: 'v1', capabilities: [{ name: skill }] })
    await lab.attest({
      delegate_id,
      skill,
      claim_type: 'externally_benchmarked',
      benchmark: 'sample',
      quality_score: solved,
      sample_size: sample.length,
      cost_per_call_usd: cost_usd,
    })
  }
  const leader = attested.reduce((best, one) => (one.solved > best.solved ? one : best))
  const router = createRouter(await clientOf({ id: skill, role: 'router' }))
  const outcomes: Outcome[] = []
  for (const task of live) {
    let spent = 0
    const { output } = await router.route({
      skill,
      input: task,
      strategy: 'cascade',
      miss_rate: setting.miss_rate,
      budget_usd: setting.hasBudget ? leader.cost_usd : undefined,
      call({ delegate_id }) {
        const { solved, cost_usd } = alone(matrix, ids.indexOf(delegate_id), [task])
        spent += cost_usd
        return { output: solved, usage: { cost_usd } }
      },
      score: (solved) => (random.chance(setting.misses) ? 1 : solved),
    })
    outcomes.push({ solved: output, cost_usd: spent })
  }
  await router.close()
  return { leader: alone(matrix, attested.indexOf(leader), live), cascade: meanOutcome(outcomes) }
}

console.log('| Setting | Solved | Cost |\n|---|---:|---:|')
for (const setting of SETTINGS) {
  const seeds = Array.from({ length: Number(values.seeds) }, (_, seed) => seed)
  const runs = await pMap(seeds, (seed) => play(setting, seed), { concurrency: 10 })
  const leader = meanOutcome(runs.map(({ leader }) => leader))
  const cascade = meanOutcome(runs.map(({ cascade }) => cascade))
  const ratio = (figure: keyof Outcome): string => `${(cascade[figure] / leader[figure]).toFixed(3)}×`
  console.log(`| ${setting.name} | ${ratio('solved')} | ${ratio('cost_usd')} |`)
}
await server.stop()
