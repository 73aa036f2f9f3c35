// Evidence as plain data, so that a law can change one thing and compare two registries.
import { DEFAULT_POLICY } from '../../src/protocol/stored/policy.ts'
import { DAY_MS, DEFAULT_TRUST_DOMAIN } from '../../src/protocol/values.ts'
import { Bench, SKILL } from './support.ts'

export const DELEGATES = ['a', 'b', 'c', 'd', 'e']
export const ISSUERS = ['i1', 'i2', 'i3', 'i4']
export const ROUTERS = ['r1', 'r2', 'r3', 'r4']
export const PEERS = ['p1', 'p2']
export const OLDEST_DAYS = 365

/** `house` has a router, an issuer and delegates. Any party that is not here is its own owner. */
const OWNERS = {
  r4: 'house',
  i3: 'house',
  d: 'house',
  e: 'house',
  i4: 'i1',
  'rogue-issuer': 'rogue',
  'rogue-router': 'rogue',
  'rogue-peer': 'rogue',
}
export const ownerOf = (id) => OWNERS[id] ?? id

/** `router` is who reports in a view's fixed cases. */
export const VIEWS = [
  { view: 'the public', asker: 'admin', router: 'r1' },
  { view: 'a router', asker: 'r1', router: 'r1' },
  { view: 'an owner of a router, an issuer and delegates', asker: 'r4', router: 'r4' },
]

/** A reporter's results are a string, with one of these for each task, earliest first. */
export const [PASS, FAIL, HALF, CRASH, UNGRADED, OUTAGE] = '105xu-'

const RESULTS = {
  [PASS]: { name: 'passed', fields: { score: 1 } },
  [FAIL]: { name: 'scored 0', fields: { score: 0 } },
  [HALF]: { name: 'scored 0.5', fields: { score: 0.5 } },
  [CRASH]: {
    name: 'crashed',
    fields: { outcome: 'failed', error: { code: 'CRASH', category: 'runtime', retryable: true } },
  },
  [UNGRADED]: { name: 'ungraded', fields: { outcome: 'ungraded' } },
  [OUTAGE]: {
    name: 'unavailable',
    fields: { outcome: 'unavailable', error: { code: 'TIMEOUT', category: 'transport', retryable: true } },
  },
}

/** Spreads one string evenly through another, keeping the order of each. It ends as `last` does. */
export function interleave(first, last) {
  const placed = (results) => [...results].map((result, index) => ({ result, at: (index + 1) / results.length }))
  return [...placed(first), ...placed(last)]
    .sort((a, b) => a.at - b.at)
    .map(({ result }) => result)
    .join('')
}

/** Passes and failures at a steady rate, so with no recent fall. */
export const steady = (passes, count) => interleave(FAIL.repeat(count - passes), PASS.repeat(passes))

export const attested = (delegate, score, more = {}) => ({
  by: 'i1',
  delegate,
  benchmark: 'main',
  score,
  samples: 500,
  days: 0,
  ...more,
})

export const reported = (by, delegate, results, more = {}) => ({ by, delegate, results, days: 0, ...more })

export const isAttestation = (item) => item.results === undefined

export function inWords(item) {
  const { by, delegate, days, results, fallback } = item
  const when = days === 0 ? 'today' : `${days} days ago`
  if (isAttestation(item))
    return `${by} attests ${delegate} at ${item.score} on ${item.samples} tasks of ${item.benchmark}, ${when}`
  const counts = Object.entries(RESULTS).flatMap(([result, { name }]) =>
    results.includes(result) ? `${results.split(result).length - 1} ${name}` : [],
  )
  const latest = `${results.length > 40 ? '…' : ''}${results.slice(-40)}`
  return `${by} reports on ${delegate}${fallback ? ' as a fallback' : ''}, ${when}: ${counts.join(', ')} (${latest})`
}

function enrolAll(bench) {
  const enrol = (id, role, more) =>
    bench.append({ kind: 'enrolment', id, role, owner: ownerOf(id), trust_domain: DEFAULT_TRUST_DOMAIN, ...more })
  for (const id of ['i4', 'rogue-issuer']) {
    enrol(id, 'issuer', {
      accreditation: { claim_types: ['externally_benchmarked'], skills: [SKILL] },
      signing_key: { did: `did:example:${id}`, jwk: { kty: 'OKP', crv: 'Ed25519', x: '' } },
    })
  }
  enrol('rogue-router', 'router')
  for (const id of ['r4', 'i3', 'd', 'e', 'rogue-peer']) bench.append({ kind: 'amendment', id, owner: ownerOf(id) })
}

/** Both routers that ask have reported, on a delegate that no law is about. */
const ASKERS_REPORTS = ['r1', 'r4'].map((router) => reported(router, 'bystander', steady(5, 10)))

/**
 * A registry that holds the evidence. It is logged today, in the order given, and says how old it is;
 * or, if `isTimely`, each item is logged on its own day.
 */
export function registryOf(evidence, { pinned, isTimely = false } = {}) {
  const policy = { ...DEFAULT_POLICY, scales: pinned ? [{ skill: SKILL, benchmark: pinned }] : [] }
  const bench = new Bench([...DELEGATES, ...PEERS, 'rogue-peer', 'bystander'], policy)
  enrolAll(bench)
  const today = bench.time + OLDEST_DAYS * DAY_MS
  const items = [...ASKERS_REPORTS, ...evidence]
  let tasks = 0
  for (const item of isTimely ? items.toSorted((a, b) => b.days - a.days) : items) {
    const time = today - item.days * DAY_MS
    bench.time = isTimely ? time : today
    if (isAttestation(item)) {
      const { by: issuer, benchmark, samples: sample_size } = item
      bench.score(item.delegate, item.score, { issuer, benchmark, sample_size, valid_from: time })
      continue
    }
    const report = {
      kind: 'observation',
      skill: SKILL,
      delegate_id: item.delegate,
      model_version: 'v1',
      ...(time < bench.time && { observed_at: time }),
      ...(item.fallback && { fallback: true }),
    }
    for (const result of item.results)
      bench.append({ ...report, task_id: `t${tasks++}`, ...RESULTS[result].fields }, item.by)
  }
  return bench
}
