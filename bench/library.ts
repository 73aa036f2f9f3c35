// Work in the caller's own process: credentials beside Veramo's, contract checks, and the routing loop.
import { existsSync } from 'node:fs'
import { createClient, createRouter } from '../src/client/index.ts'
import { checkAfter, checkBefore, checkUsage, readContract, termsOf } from '../src/contracts/index.ts'
import { readCredential } from '../src/credentials/attestation.ts'
import { checkSignature } from '../src/credentials/jws.ts'
import { didKeyToJwk } from '../src/credentials/keys.ts'
import { withRegistry } from './core.ts'
import { type Baseline, inTurn, reportAmount, reportRate } from './report.ts'
import { timed } from './stage.ts'
import { below, claimOn, credentialOn } from './workload.ts'

const POOL = { skill: 'code', size: 1000 }

const LDP_CONTRACT = {
  objective: 'Summarise the report',
  policy: { failure_policy: 'fail_closed', budget: { max_tokens: 5000, max_cost_usd: 0.05 } },
  deadline: '2099-01-01T00:00:00Z',
}

const TRUST_CONTRACT = {
  parties: { delegator: 'router-0', delegatee: '*' },
  task_specification: {
    input_schema: { type: 'object', required: ['code'], properties: { code: { type: 'string' } } },
    output_schema: {
      type: 'object',
      required: ['passed'],
      properties: { passed: { type: 'boolean' }, findings: { type: 'array', items: { type: 'string' } } },
    },
  },
  trust_bounds: { max_ete: { value: 500, currency: 'USD', period: 'per_invocation' }, max_duration_seconds: 60 },
  verification: {
    pre_conditions: ['cel: size(input.code) > 0'],
    post_conditions: ['cel: output.passed || size(output.findings) > 0'],
  },
  failure_handling: { on_timeout: { type: 'retry', max_retries: 1 } },
  meta: { created: '2027-01-01T00:00:00Z', expires: '2099-01-01T00:00:00Z' },
}
const input = { code: 'print(1)' }
const output = { passed: false, findings: ['no tests', 'no types'] }

async function veramo(): Promise<Baseline[]> {
  if (!existsSync(new URL('veramo/node_modules', import.meta.url))) return []
  const { issue, verify } = await import('./veramo/agent.ts')
  const issued = await Promise.all(Array.from({ length: 100 }, (_, n) => issue(claimOn(POOL, n))))
  const rates = [
    await inTurn(() => issue(claimOn(POOL, below(1000)))),
    await inTurn(() => verify(issued[below(100)] as object)),
  ]
  return rates.map((perSecond, place) => {
    reportRate(`Veramo: ${['issue', 'verify'][place]}`, perSecond)
    return { name: 'Veramo', perSecond }
  })
}

async function credentials(): Promise<void> {
  const [issuing, verifying] = await veramo()
  reportRate('Sign a credential', await inTurn(() => credentialOn(POOL, below(1000))), issuing, 2)
  const issued = Array.from({ length: 100 }, (_, n) => credentialOn(POOL, n))
  const verified = await inTurn(async () => {
    const { jws, issuer } = readCredential(issued[below(100)] as string)
    if (!(await checkSignature(jws, didKeyToJwk(issuer)))) throw new Error('a good credential was refused')
  })
  reportRate('Verify one, on jose', verified, verifying, 2)
}

async function contracts(): Promise<void> {
  const terms = termsOf(readContract(LDP_CONTRACT))
  const usages = Array.from({ length: 1024 }, () => ({
    finished_at: Date.now(),
    tokens_used: below(5200),
    cost_usd: Math.random() / 19,
  }))
  const CHECKS = 20_000_000
  let violations = 0
  const seconds = await timed(() => {
    for (let n = 0; n < CHECKS; n++) violations += checkUsage(terms, usages[n & 1023] as (typeof usages)[0]).length
  })
  reportAmount(
    `An LDP budget and deadline check (${Math.round((100 * violations) / CHECKS)}% over)`,
    (seconds * 1e6) / CHECKS,
    'µs',
    0.225,
  )

  const contract = readContract(TRUST_CONTRACT)
  const checked = await inTurn(async () => {
    const now = Date.now()
    await checkBefore(contract, { input, now })
    await checkAfter(contract, { input, output, usage: { finished_at: now, latency_ms: 900 }, draw: Math.random() })
  })
  reportAmount('A full contract check: two schemas, two conditions', 1e6 / checked, 'µs')
}

export async function library(): Promise<void> {
  await credentials()
  await contracts()
  await withRegistry(POOL, async ({ url }, keys) => {
    const router = createRouter(createClient({ url, apiKey: keys.routers[0] }))
    const routed = await inTurn(() =>
      router.route({ skill: 'code', contract: TRUST_CONTRACT, damage: 100, input, call: () => ({ output }) }),
    )
    await router.close()
    reportAmount("The routing loop's whole overhead for a task, under that contract", 1000 / routed, 'ms', 1.5)
  })
}
