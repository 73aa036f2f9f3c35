// Three LDP delegates on loopback: one boastful, one over budget and one good. The routing loop finds the good one.
// With a registry running: VOUCHLOG_URL=… VOUCHLOG_API_KEY=<an admin's key> npx tsx examples/three-delegates.ts
import { createClient, createRouter } from '../src/client/index.ts'
import contract from './contracts/summarize.json' with { type: 'json' }
import { type RunningDelegate, startDelegate } from './ldp-delegate.ts'

const { VOUCHLOG_URL: url = 'http://127.0.0.1:8787', VOUCHLOG_API_KEY: apiKey } = process.env
const admin = createClient({ url, apiKey })
// Names of its own for each run, so that it can run again on the same registry.
const run = crypto.randomUUID().slice(0, 4)
const skill = `summarize-${run}`

function delegate(
  name: string,
  claims: number,
  tokens: number,
  summarize: (text: string) => string,
): Promise<RunningDelegate> {
  return startDelegate({
    card: {
      delegate_id: `${name}-${run}`,
      model_version: '1',
      capabilities: [{ name: skill, quality: { quality_score: claims } }],
    },
    handle: ({ input }) => ({
      output: { summary: summarize((input as { text: string }).text) },
      // Each says that a human checked its work. The log will have that as self_verified.
      provenance: { tokens_used: tokens, verification_status: 'human_verified' },
    }),
  })
}

const firstSentence = (text: string): string => `${text.split('. ')[0]}.`
const delegates = await Promise.all([
  delegate('boastful', 0.99, 200, () => 'Things went well.'),
  delegate('over-budget', 0.9, 6200, firstSentence),
  delegate('good', 0.8, 300, firstSentence),
])
for (const { card } of delegates) await admin.putCard(card)

const enrolled = await admin.enrol({ id: `router-${run}`, role: 'router' })
const client = createClient({ url, apiKey: enrolled.api_key })
const router = createRouter(client, {
  hooks: { alert: (channels, error) => console.log(`  alert for ${channels}: ${error.message}`) },
})

// With no evidence the first pick is a draw, so the first task is kept from the good one, to see the others fail.
const ids = delegates.map(({ card }) => card.delegate_id)
const input = { text: 'Revenue rose 12%. Costs were flat.', figure: '12%' }
await router
  .route({ skill, task_id: `${run}-0`, input, contract, damage: 10, delegates: ids.slice(0, 2) })
  .catch((error) => console.log(`${run}-0: ${error.code}, after ${error.attempts.length} attempts`))

let contractId = ''
for (let n = 1; n <= 12; n++) {
  await router.flush()
  const done = await router.route({ skill, task_id: `${run}-${n}`, input, contract, damage: 10 })
  console.log(`${done.task_id}: ${done.attempts.map(({ delegate_id }) => delegate_id).join(', then ')}`)
  contractId = done.contract_id as string
}
await router.close()
await Promise.all(delegates.map(({ close }) => close()))

for (const { delegate_id, claimed_quality, trust_score } of (await client.rank({ skill })).delegates) {
  console.log(`${delegate_id} claims ${claimed_quality}, and is trusted at ${trust_score?.toFixed(2)}`)
}
console.log(`
Read it back:
  vouchlog lineage ${run}-0
  vouchlog contract report ${contractId}
  vouchlog audit`)
