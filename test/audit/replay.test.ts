// Random histories: the live ranking at each size, the later `as_of` answer and the offline replay are one.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { rotateSecret } from '../../src/hosts/node/rotate-secret.ts'
import { Placing } from '../../src/protocol/rankings.ts'
import { ENTRY_KINDS } from '../../src/protocol/stored/entries.ts'
import { followedIssuer } from '../relay/following.ts'
import { outsideIssuer } from '../support/outside-issuer.ts'
import { claim, manualClock, startRegistry } from '../support/registry.ts'
import { CONTRACT } from './history.ts'
import { auditFolder, exported } from './support.ts'

const SKILLS = ['code', 'prose']
const DELEGATES = ['a', 'b', 'c']
const HOUR = 3_600_000

async function newWorld() {
  const clock = manualClock()
  const registry = await startRegistry({ clock, snapshotEvery: 7 })
  const reporters = [await registry.enrol('r1', 'router', { owner: 'acme' }), await registry.enrol('r2', 'router')]
  for (const id of DELEGATES) reporters.push(await registry.enrol(id, 'delegate', { skills: SKILLS }))
  const [lab, outside] = [await registry.issuer('lab'), await outsideIssuer(registry, 'outside')]
  await registry.enrol('idle', 'auditor')
  await registry.admin.mirror((await followedIssuer(registry.admin)).page)
  await reporters[0].registerContract(CONTRACT)
  return { clock, registry, admin: registry.admin, reporters, lab, outside, attested: [] }
}

/** Each takes the world, and a source of choices. */
const ACTIONS = {
  wait: ({ clock }, pick) => clock.advance(pick([1, HOUR, 30 * HOUR, 2000 * HOUR])),
  restart: ({ registry }) => registry.restart(),
  async setClockBack({ admin, clock }, pick) {
    // So that there is an entry to correct.
    await admin.replaceApiKey({ id: 'idle' })
    clock.advance(-pick([HOUR, 40 * HOUR, 3000 * HOUR]))
    await admin.correctClock({ now: clock.iso() })
  },
  card: ({ admin }, pick) =>
    admin.putCard({
      delegate_id: pick([...DELEGATES, 'late']),
      model_version: pick(['v1', 'v1', 'v2']),
      weights_fingerprint: pick([undefined, undefined, 'w1', 'w2']),
      capabilities: [{ name: pick(SKILLS), quality: { quality_score: 0.99 } }],
    }),
  async observe({ reporters, clock }, pick) {
    const reporter = pick([reporters[0], ...reporters])
    const one = () => ({
      task_id: `t${pick([0, 1, 2, 3, 4, 5])}`,
      delegate_id: pick(DELEGATES),
      skill: pick(SKILLS),
      ...pick([
        { score: 1 },
        { score: 0.3 },
        { success: false },
        { error: 'crashed' },
        { error: { category: 'transport' } },
        { score: 0.8, attempt: 2 },
        {},
      ]),
      ...pick([{}, { latency_ms: 70_000.1, cost_usd: 0.1 }, { observed_at: clock.iso(-40 * HOUR) }]),
      contract_id: reporter === reporters[0] ? pick([undefined, undefined, CONTRACT.contract_id]) : undefined,
    })
    const observations = Array.from({ length: pick([1, 6, 25]) }, one)
    await reporter.observe({ observations })
    await reporter.score({ task_id: observations[0].task_id, name: 'review', score: 0.5 })
  },
  async attest({ lab, attested, clock }, pick) {
    const more = { skill: pick(SKILLS), benchmark: pick(['x', 'y']), valid_until: pick([undefined, clock.iso(HOUR)]) }
    attested.push(await lab.attest(claim(pick(DELEGATES), pick([0.2, 0.6, 0.9]), more)))
  },
  summarise: ({ lab, clock }, pick) =>
    lab.attest({
      delegate_id: pick(DELEGATES),
      skill: pick(SKILLS),
      claim_type: 'issuer_attested',
      from_observations: {
        since: pick([undefined, clock.iso(-35 * HOUR)]),
        include_self_reported: pick([true, false]),
      },
    }),
  async submit({ outside, attested }, pick) {
    const subject = { delegate_id: pick(DELEGATES), skill: pick(SKILLS), quality_score: pick([0.4, 0.8]) }
    attested.push(await outside.submit({ jws: await outside.signed(subject) }))
  },
  decide: ({ reporters }, pick) =>
    Promise.allSettled(
      [0, 0, 1].map((router) =>
        reporters[router].decide({
          skill: pick(SKILLS),
          ...pick([{}, { strategy: 'cost' }, { exclude: ['a'] }, { contract_id: CONTRACT.contract_id, damage: 90 }]),
        }),
      ),
    ),
  reply: ({ admin, attested }, pick) => admin.fileReply({ id: pick([...attested, { id: 'none' }]).id, text: 'unfair' }),
  revoke: ({ admin, attested }, pick) => admin.revoke({ id: pick([...attested, { id: 'none' }]).id, reason: 'wrong' }),
  rotate: ({ admin }) => admin.rotateKey({ id: 'lab' }),
  async compromise({ admin, clock }, pick) {
    const { did } = await admin.getPrincipal({ id: 'lab' })
    await admin.declareCompromise({ id: 'lab', did, since: clock.iso(-pick([0, 40 * HOUR])) })
  },
  void: ({ admin, clock }, pick) =>
    admin.voidObservations({
      id: pick(['r1', 'r2', 'a']),
      since: clock.iso(-pick([0, 40 * HOUR, 9999 * HOUR])),
      until: pick([undefined, undefined, clock.iso(-HOUR)]),
    }),
  amend: ({ admin }, pick) => admin.amend({ id: pick(['a', 'r2', 'lab']), owner: pick(['acme', 'solo', 'b']) }),
  status: ({ admin }, pick) =>
    admin.setStatus({ id: pick(['c', 'r2', 'outside']), status: pick(['suspended', 'active']) }),
  peering: ({ admin }, pick) => admin.setTrustedPeers({ name: 'default', trusted_peers: pick([[], ['lab']]) }),
  apiKey: ({ admin }) => admin.replaceApiKey({ id: 'idle' }),
  policy: ({ admin }, pick) =>
    admin.setPolicy({
      half_life_days: pick([1, 90]),
      router_cap: pick([5, 150]),
      scales: pick([[], [{ skill: 'code', benchmark: 'y' }]]),
    }),
  async erase({ admin }, pick) {
    const { entries } = await admin.history({
      order: 'newest',
      limit: 50,
      proofs: false,
    })
    await admin.erase({ index: pick([entries[0], ...entries.filter(({ annex }) => annex)]).log_index })
  },
}

const names = [...Object.keys(ACTIONS), 'observe', 'observe', 'attest', 'decide', 'wait']
const steps = fc.array(fc.tuple(fc.constantFrom(...names), fc.noShrink(fc.infiniteStream(fc.nat(999)))), {
  minLength: 45,
  maxLength: 60,
})

test('live rankings, `as_of` and the offline replay agree over random histories with restarts', async () => {
  const kinds = new Set()
  const agree = async (history) => {
    const world = await newWorld()
    const { admin, registry, reporters } = world
    // The router has a view of its own, in which its owner's word on its own delegates counts.
    const askers = { admin, r1: reporters[0] }
    const answers = []
    let settled = 0
    for (const [name, choices] of history) {
      try {
        await ACTIONS[name](world, (options) => options[choices.next().value % options.length])
      } catch (error) {
        // A refusal is part of a history. A failure of the server is not.
        if (!(error.status < 500)) throw error
      }
      if (name === 'setClockBack') settled = answers.length
      for (const skill of SKILLS) for (const id in askers) answers.push({ id, ...(await askers[id].rank({ skill })) })
    }

    await registry.restart()
    for (const [place, { id, ...answer }] of answers.entries()) {
      const { skill, as_of, log_size } = answer
      expect(await askers[id].rank({ skill, as_of, log_size })).toEqual(answer)
      // A time alone names one answer only if the clock has not been set back since.
      if (place < settled) continue
      expect((await askers[id].rank({ skill, as_of })).delegates).toEqual(answer.delegates)
    }

    const terms = history.length % 2 ? { overlap_seconds: 60 } : { leaked_since: world.clock.iso(-40 * HOUR) }
    const { admin_key } = await rotateSecret(admin, { terms, keys: registry.settings.keys })
    const replayed = []
    const { counts } = await auditFolder(await exported({ admin: registry.as(admin_key) }), {
      onEntry(_, { state, ranker }) {
        for (const { id, skill, as_of } of answers.filter(({ log_size }) => log_size === state.size)) {
          const context = { time: Date.parse(as_of), asker: state.parties.get(id), offset: 0, limit: 10 }
          replayed.push(ranker.rank({ skill }, context).delegates)
        }
      },
    })
    expect(replayed).toEqual(answers.map(({ delegates }) => delegates.map((placing) => Placing.parse(placing))))
    for (const kind in counts) kinds.add(kind)
    await registry.stop()
  }
  await fc.assert(fc.asyncProperty(steps, agree), {
    seed: 4,
    numRuns: Number(process.env.HISTORIES ?? 5),
    endOnFailure: true,
  })
  expect([...kinds].sort()).toEqual(ENTRY_KINDS.toSorted())
}, 600_000)
