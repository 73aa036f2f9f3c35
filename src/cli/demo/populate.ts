// Six weeks in the life of a made-up registry, played through its API a day at a time.
import type { Client } from '../../client/client.ts'
import type { Observation } from '../../protocol/routes/evidence.ts'
import { ACTORS, type Actor } from './delegates.ts'
import type { Stage } from './registry.ts'

export const DAYS = 42
export const SHARED_TASK = 'release-fix'
/** Besides those that the registry routes, each router sends every delegate a few tasks of its own choosing. */
const OWN_TASKS_A_DAY = 2
const BENCHMARKS: Record<string, [name: string, tasks: number]> = {
  'code-repair': ['bugs-500', 500],
  'code-review': ['review-300', 300],
  summarise: ['digests-400', 400],
  translate: ['phrases-1000', 1000],
}

const actorOf = (delegateId: string): Actor => ACTORS.find(({ id }) => id === delegateId) as Actor

class Season {
  readonly #stage: Stage
  readonly #delegates = new Map<Actor, Client>()
  #tasks = 0
  daysAgo = DAYS

  constructor(stage: Stage) {
    this.#stage = stage
  }

  #quality({ skills, changes }: Actor, skill: string): number {
    return (skills[skill]?.[0] ?? 0) + (changes && this.daysAgo <= changes.daysAgo ? changes.by : 0)
  }

  async #publishCard(actor: Actor, model_version: string): Promise<void> {
    await this.#delegates.get(actor)?.putCard({
      delegate_id: actor.id,
      model_version,
      endpoint: `https://${actor.owner}.example/agents/${actor.id}`,
      capabilities: Object.entries(actor.skills).map(([name, [, quality_score]]) => ({
        name,
        quality: { quality_score },
      })),
    })
  }

  /** Delegates join, and declare new versions. */
  async changeCast(): Promise<void> {
    for (const actor of ACTORS) {
      const { id, owner, joins = DAYS, changes } = actor
      if (joins === this.daysAgo) {
        this.#delegates.set(actor, await this.#stage.enrol({ id, owner, role: 'delegate' }))
        await this.#publishCard(actor, '1.0')
      }
      if (changes?.version && changes.daysAgo === this.daysAgo) await this.#publishCard(actor, changes.version)
    }
  }

  async benchmark(lab: Client): Promise<void> {
    for (const actor of ACTORS.filter(({ joins }) => joins === undefined)) {
      for (const skill of Object.keys(actor.skills)) {
        const [benchmark, sample_size] = BENCHMARKS[skill] as [string, number]
        const score = this.#quality(actor, skill) + (this.#stage.draw('lab') - 0.5) * 0.04
        await lab.attest({
          delegate_id: actor.id,
          skill,
          claim_type: 'externally_benchmarked',
          benchmark,
          quality_score: Math.round(score * sample_size) / sample_size,
          sample_size,
          cost_per_call_usd: actor.costUsd,
          latency_p50_ms: actor.latencyMs,
        })
      }
    }
  }

  #outcome(actor: Actor, skill: string, task_id: string): Observation {
    const task = { task_id, delegate_id: actor.id, skill }
    if (actor.outage === this.daysAgo)
      return { ...task, error: { code: 'TIMEOUT', category: 'transport', message: 'no answer in 60 s' } }
    const effort = 0.7 + 0.6 * this.#stage.draw('effort')
    return {
      ...task,
      success: this.#stage.draw(`${actor.id} ${skill}`) < this.#quality(actor, skill),
      latency_ms: Math.round(actor.latencyMs * effort),
      cost_usd: Number((actor.costUsd * effort).toPrecision(3)),
      provenance: { verification_status: skill === 'code-repair' ? 'tool_verified' : 'peer_verified' },
    }
  }

  async route(router: Client): Promise<void> {
    const newTask = (): string => `task-${++this.#tasks}`
    const routed = Object.keys(BENCHMARKS).map(async (skill) => {
      const task_id = newTask()
      const { id, delegate_id } = await router.decide({ skill, task_id })
      return { ...this.#outcome(actorOf(delegate_id), skill, task_id), decision_id: id }
    })
    const observations: Observation[] = await Promise.all(routed)
    for (const actor of this.#delegates.keys()) {
      if (actor.joins === this.daysAgo) continue
      for (const skill of Object.keys(actor.skills)) {
        for (let n = 0; n < OWN_TASKS_A_DAY; n++) observations.push(this.#outcome(actor, skill, newTask()))
      }
    }
    await router.observe({ observations })
  }

  /** The delegate that is picked hands two parts on, and one comes back late. */
  async shareTask(router: Client): Promise<void> {
    const skill = 'code-repair'
    const { id: decision_id, delegate_id } = await router.decide({ skill, task_id: SHARED_TASK, explore: false })
    const part = (id: string, skill: string): Observation => ({
      ...this.#outcome(actorOf(id), skill, `${SHARED_TASK}-${skill}`),
      parent_task_id: SHARED_TASK,
    })
    const late = { ...part('digest', 'summarise'), provenance: { contract_violations: ['deadline_exceeded'] } }
    await router.observe({
      observations: [{ ...this.#outcome(actorOf(delegate_id), skill, SHARED_TASK), decision_id }],
    })
    await this.#delegates
      .get(actorOf(delegate_id))
      ?.observe({ observations: [part('fresh-eyes', 'code-review'), late] })
  }

  async boast(delegate_id: string, skill: string): Promise<void> {
    const observations = Array.from({ length: 200 }, (_, n) => ({
      task_id: `own-${n}`,
      delegate_id,
      skill,
      success: true,
    }))
    await this.#delegates.get(actorOf(delegate_id))?.observe({ observations })
  }
}

/** `calendar` is what the registry's clock reads. It ends at the present. */
export async function populate(
  stage: Stage,
  calendar: { daysAgo: number },
  onDay: (done: number, total: number) => void,
): Promise<void> {
  const season = new Season(stage)
  const [lab, guild] = [await stage.issuer('bench-lab'), await stage.issuer('eval-guild')]
  const routers = await Promise.all(
    ['eu', 'us', 'asia'].map((region) => stage.enrol({ id: `router-${region}`, role: 'router' })),
  )
  await stage.enrol({ id: 'auditor', role: 'auditor' })
  let leaked = ''
  const events: Record<number, () => Promise<unknown>> = {
    41: () => season.benchmark(lab),
    34: () => season.benchmark(guild),
    30: () => season.boast('miracle-fix', 'code-repair'),
    25: () => guild.rotateKey({ id: 'eval-guild' }),
    17: () => season.benchmark(lab),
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
    3: () =>
      guild.attest({
        delegate_id: 'fresh-eyes',
        skill: 'code-review',
        claim_type: 'issuer_attested',
        from_observations: {},
      }),
  }
  for (; season.daysAgo >= 0; season.daysAgo--) {
    calendar.daysAgo = season.daysAgo + 0.8
    await season.changeCast()
    await events[season.daysAgo]?.()
    for (const router of routers) {
      calendar.daysAgo -= 0.25
      await season.route(router)
    }
    onDay(DAYS - season.daysAgo, DAYS)
  }
  calendar.daysAgo = 0
  await season.shareTask(routers[0] as Client)
}
