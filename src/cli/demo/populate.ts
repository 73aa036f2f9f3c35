// Six weeks in the life of a made-up registry, played through its API a day at a time.
import type { Client } from '../../client/client.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import type { Input } from '../../protocol/routes/index.ts'
import { DAY_MS, toTime } from '../../protocol/values.ts'
import { BENCHMARKS, runBenchmark } from './benchmarks.ts'
import { DELEGATES, type DemoDelegate } from './delegates.ts'
import type { DemoRegistry } from './registry.ts'

export const DAYS = 42
export const SHARED_TASK = 'release-fix'
/** Besides those that the registry routes, each router sends every delegate a few tasks of its own choosing. */
const OWN_TASKS_A_DAY = 2

const delegateOf = (delegateId: string): DemoDelegate => DELEGATES.find(({ id }) => id === delegateId) as DemoDelegate

class DemoHistory {
  readonly #demo: DemoRegistry
  readonly #clients = new Map<DemoDelegate, Client>()
  #tasks = 0
  daysAgo = DAYS

  constructor(demo: DemoRegistry) {
    this.#demo = demo
  }

  #quality({ skills, changes }: DemoDelegate, skill: string): number {
    return (skills[skill]?.[0] ?? 0) + (changes && this.daysAgo <= changes.daysAgo ? changes.by : 0)
  }

  async #publishCard(delegate: DemoDelegate, model_version: string): Promise<void> {
    await this.#clients.get(delegate)?.putCard({
      delegate_id: delegate.id,
      model_version,
      endpoint: `https://${delegate.owner}.example/agents/${delegate.id}`,
      capabilities: Object.entries(delegate.skills).map(([name, [, quality_score]]) => ({
        name,
        quality: { quality_score },
      })),
    })
  }

  /** Delegates join, and declare new versions. */
  async updateDelegates(): Promise<void> {
    for (const delegate of DELEGATES) {
      const { id, owner, joins = DAYS, changes } = delegate
      if (joins === this.daysAgo) {
        this.#clients.set(delegate, await this.#demo.enrol({ id, owner, role: 'delegate' }))
        await this.#publishCard(delegate, '1.0')
      }
      if (changes?.version && changes.daysAgo === this.daysAgo) await this.#publishCard(delegate, changes.version)
    }
  }

  async #measure(lab: Client, delegate: DemoDelegate, by: number, terms: Partial<Input<'attest'>>): Promise<void> {
    for (const skill of Object.keys(delegate.skills)) {
      const score = this.#quality(delegate, skill) + by + (this.#demo.draw('lab') - 0.5) * 0.04
      await lab.attest({
        delegate_id: delegate.id,
        skill,
        claim_type: 'externally_benchmarked',
        benchmark: BENCHMARKS[skill]?.[0],
        task_results: runBenchmark(skill, `${delegate.id} ${this.daysAgo}`, score),
        cost_per_call_usd: delegate.costUsd,
        latency_p50_ms: delegate.latencyMs,
        ...terms,
      })
    }
  }

  async benchmark(lab: Client, terms: Partial<Input<'attest'>> = {}): Promise<void> {
    for (const delegate of DELEGATES) if (delegate.joins === undefined) await this.#measure(lab, delegate, 0, terms)
  }

  async benchmarkCandidates(lab: Client): Promise<void> {
    for (const delegate of DELEGATES) {
      const { candidate } = delegate
      if (candidate) await this.#measure(lab, delegate, candidate.by, { model_version: candidate.version })
    }
  }

  #observation(delegate: DemoDelegate, skill: string, task_id: string): Observation {
    const task = { task_id, delegate_id: delegate.id, skill }
    if (delegate.outage === this.daysAgo)
      return { ...task, error: { code: 'TIMEOUT', category: 'transport', message: 'no answer in 60 s' } }
    const effort = 0.7 + 0.6 * this.#demo.draw('effort')
    return {
      ...task,
      success: this.#demo.draw(`${delegate.id} ${skill}`) < this.#quality(delegate, skill),
      latency_ms: Math.round(delegate.latencyMs * effort),
      cost_usd: Number((delegate.costUsd * effort).toPrecision(3)),
      provenance: { verification_status: skill === 'code-repair' ? 'tool_verified' : 'peer_verified' },
    }
  }

  async route(router: Client): Promise<void> {
    const newTask = (): string => `task-${++this.#tasks}`
    const routed = Object.keys(BENCHMARKS).map(async (skill) => {
      const task_id = newTask()
      const { id, delegate_id } = await router.decide({ skill, task_id })
      return { ...this.#observation(delegateOf(delegate_id), skill, task_id), decision_id: id }
    })
    const observations: Observation[] = await Promise.all(routed)
    for (const delegate of this.#clients.keys()) {
      if (delegate.joins === this.daysAgo) continue
      for (const skill of Object.keys(delegate.skills)) {
        for (let n = 0; n < OWN_TASKS_A_DAY; n++) observations.push(this.#observation(delegate, skill, newTask()))
      }
    }
    await router.observe({ observations })
  }

  /** The delegate that is picked hands two parts on, and one comes back late. */
  async shareTask(router: Client): Promise<void> {
    const skill = 'code-repair'
    const { id: decision_id, delegate_id } = await router.decide({ skill, task_id: SHARED_TASK, explore: false })
    const part = (id: string, skill: string): Observation => ({
      ...this.#observation(delegateOf(id), skill, `${SHARED_TASK}-${skill}`),
      parent_task_id: SHARED_TASK,
    })
    const late = { ...part('digest', 'summarise'), provenance: { contract_violations: ['deadline_exceeded'] } }
    await router.observe({
      observations: [{ ...this.#observation(delegateOf(delegate_id), skill, SHARED_TASK), decision_id }],
    })
    await this.#clients
      .get(delegateOf(delegate_id))
      ?.observe({ observations: [part('fresh-eyes', 'code-review'), late] })
  }

  async reply(delegate_id: string, skill: string, text: string): Promise<void> {
    const client = this.#clients.get(delegateOf(delegate_id)) as Client
    const { attestations } = await client.listAttestations({
      delegate_id,
      skill,
      issuer: 'bench-lab',
      status: 'counts',
    })
    for (const { id } of attestations) await client.fileReply({ id, text })
  }

  async reportOnItself(delegate_id: string, skill: string): Promise<void> {
    const observations = Array.from({ length: 200 }, (_, n) => ({
      task_id: `own-${n}`,
      delegate_id,
      skill,
      success: true,
    }))
    await this.#clients.get(delegateOf(delegate_id))?.observe({ observations })
  }
}

/** `calendar` is what the registry's clock reads. It ends at the present. */
export async function populate(
  demo: DemoRegistry,
  calendar: { daysAgo: number },
  onDay: (done: number, total: number) => void,
): Promise<void> {
  const history = new DemoHistory(demo)
  const [lab, guild] = [await demo.issuer('bench-lab'), await demo.issuer('eval-guild')]
  const routers = await Promise.all(
    ['eu', 'us', 'asia'].map((region) => demo.enrol({ id: `router-${region}`, role: 'router' })),
  )
  await demo.enrol({ id: 'auditor', role: 'auditor' })
  let leaked = ''
  const events: Record<number, () => Promise<unknown>> = {
    41: () => history.benchmark(lab),
    34: () => history.benchmark(guild, { valid_until: toTime(Date.now() - 10 * DAY_MS) }),
    30: () => history.reportOnItself('miracle-fix', 'code-repair'),
    25: () => guild.rotateKey({ id: 'eval-guild' }),
    17: () => history.benchmark(lab),
    8: () => history.benchmark(guild),
    15: async () => {
      const rerun = {
        delegate_id: 'crammer',
        skill: 'code-repair',
        benchmark: 'bugs-500',
        quality_score: 0.96,
        sample_size: 500,
      }
      leaked = (await lab.attest({ ...rerun, claim_type: 'externally_benchmarked' })).id
    },
    6: () => lab.revoke({ id: leaked, reason: 'the test set had leaked' }),
    7: () =>
      history.reply(
        'miracle-fix',
        'code-repair',
        'The harness stopped us after 60 seconds. We have asked for a rerun.',
      ),
    4: () => history.benchmarkCandidates(lab),
    3: () =>
      guild.attest({
        delegate_id: 'fresh-eyes',
        skill: 'code-review',
        claim_type: 'issuer_attested',
        from_observations: {},
        valid_until: toTime(Date.now() + 5 * DAY_MS),
      }),
  }
  for (; history.daysAgo >= 0; history.daysAgo--) {
    calendar.daysAgo = history.daysAgo + 0.8
    await history.updateDelegates()
    await events[history.daysAgo]?.()
    for (const router of routers) {
      calendar.daysAgo -= 0.25
      await history.route(router)
    }
    // Leaders are compared only while something reads the feed.
    await demo.admin.listEvents({ cursor: 'now' })
    onDay(DAYS - history.daysAgo, DAYS)
  }
  calendar.daysAgo = 0
  await history.shareTask(routers[0] as Client)
}
