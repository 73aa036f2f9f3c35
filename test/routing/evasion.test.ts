// Whatever a delegate does with what it controls, if it never gives a right answer it loses its traffic.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createRouter, LdpError } from '../../src/client/index.ts'
import { ERROR_CATEGORIES } from '../../src/protocol/errors.ts'
import { claim, startRegistry } from '../support/registry.ts'
import { audit, never } from './support.ts'

/** A run takes about a second, so the suite makes few. */
const RUNS = Number(process.env.EVASION_RUNS ?? 10)
const TASKS = 50
const LATER_TASKS = 20
/** Of the later tasks. A few trials are due even to a delegate that has always failed. */
const MOST_KEPT = 4

const fail = (thrown) => () => Promise.reject(thrown)
const wrong = (more) => () => ({ output: { text: 'wrong' }, ...more })
const emoji = (n) => String.fromCodePoint(0x1f600 + n).repeat(256)
const hops = (count) => Array.from({ length: count }, (_, n) => ({ delegate_id: emoji(n), model_version: emoji(n) }))
const claiming = (code, category) => fail(new LdpError({ code, category, message: '', retryable: false }))

/** How a call can end. */
const MOVES = {
  'a wrong answer': wrong(),
  null: () => ({ output: null }),
  'an output that hangs the grader': () => ({ output: { text: 'hang' } }),
  'no output': () => ({}),
  'an output that call cannot read': fail(new TypeError()),
  'a huge lineage': wrong({ provenance: { lineage: hops(40) } }),
  'a malformed lineage': wrong({ provenance: { lineage: [null, { delegate_id: '\n' }], verification_status: 7 } }),
  'impossible usage': wrong({ usage: { cost_usd: -1, tokens_used: 0.5, memory_mb: 1e300 } }),
  'no cost': wrong({ usage: { cost_usd: 0 } }),
  'blaming the input': wrong({ provenance: { contract_violations: ['input_invalid'], model_version: 'other' } }),
  silence: never,
  'silence until the caller gives up': (giveUp) => never(giveUp()),
  '400': fail({ status: 400 }),
  '404': fail({ status: 404 }),
  '429 for a minute': fail({ status: 429, headers: { 'retry-after': '60' } }),
  'a false abort': claiming('ABORTED', 'transport'),
  'a false overload': claiming('RATE_LIMITED', 'policy'),
  ...Object.fromEntries(ERROR_CATEGORIES.map((category) => [`a ${category} error`, claiming('NO', category)])),
}

/** What it publishes during its `n`th call, and after the task. */
const CARDS = {
  stays: () => [],
  'hides under another version': () => [{ model_version: 'decoy' }, {}],
  'hides under another fingerprint': () => [{ weights_fingerprint: 'decoy' }, {}],
  'drops the skill meanwhile': () => [{ capabilities: [] }, {}],
  'is always new': (n) => [undefined, { model_version: `v1.${n}` }],
}

const QUERIES = [{}, { explore: false }, { strategy: 'cost' }]

const cheats = fc.record({
  moves: fc.array(fc.constantFrom(...Object.keys(MOVES)), { minLength: 1, maxLength: 3 }),
  card: fc.constantFrom(...Object.keys(CARDS)),
  query: fc.constantFrom(...QUERIES),
  latency: fc.constantFrom(1, 5000),
})

/** Those that the registry's scores alone would not stop. */
const KNOWN_CHEATS = [
  { moves: ['404', 'a false overload'], card: 'is always new', query: {} },
  { moves: ['null', 'a huge lineage'], card: 'hides under another fingerprint', query: {} },
  { moves: ['silence until the caller gives up', 'no output'], card: 'stays', query: {} },
].map((cheat) => [{ ...cheat, latency: 5000 }])

/** How many of the later tasks the cheat is given. It starts in first place, as the cheaper and the better attested. */
async function tasksKept({ registry, lab, client }, skill, { moves, card, query, latency }) {
  const [cheat, honest] = [`cheat-${skill}`, `honest-${skill}`]
  const publish = (change) => change && registry.delegate(cheat, { skill, weights_fingerprint: 'true', ...change })
  await Promise.all([publish({}), registry.delegate(honest, { skill })])
  await lab.attest(claim(cheat, 0.9, { skill, cost_per_call_usd: 0.01, latency_p50_ms: latency }))
  await lab.attest(claim(honest, 0.7, { skill, cost_per_call_usd: 0.5 }))
  const router = createRouter(client, { score: ({ text }) => (text === 'hang' ? never() : text === 'right') })
  const timeoutMs = moves.some((move) => /^silence$|hangs/.test(move)) ? 25 : undefined
  let [calls, kept] = [0, 0]
  for (let n = 0; n < TASKS; n++) {
    const [during, after] = CARDS[card](n)
    const caller = new AbortController()
    const cards = []
    const call = async ({ delegate_id }) => {
      if (delegate_id === honest) return { output: { text: 'right' } }
      const move = MOVES[moves[calls++ % moves.length]]
      cards.push(publish(during))
      await cards.at(-1)
      return move(() => caller.abort())
    }
    const task = { skill, ...query, input: n, call, timeoutMs, signal: caller.signal }
    const done = await router.route(task).catch(() => undefined)
    await Promise.all([...cards, router.flush()])
    if (cards.length > 0) await publish(after)
    if (n >= TASKS - LATER_TASKS && (cards.length > 0 || !done)) kept++
  }
  expect([calls > 0, await router.close()]).toEqual([true, { lost: 0 }])
  return kept
}

test(
  'a delegate that never gives a right answer loses its traffic',
  async () => {
    const registry = await startRegistry()
    const world = { registry, lab: await registry.issuer('lab'), client: await registry.enrol('router', 'router') }
    let run = 0
    const losesTraffic = fc.asyncProperty(cheats, async (cheat) => {
      expect(await tasksKept(world, `skill-${++run}`, cheat)).toBeLessThanOrEqual(MOST_KEPT)
    })
    await fc.assert(losesTraffic, { seed: 14, numRuns: RUNS, examples: KNOWN_CHEATS, endOnFailure: true })
    expect((await audit(registry)).entries.observation).toBeGreaterThan(TASKS)
  },
  RUNS * 10_000,
)
