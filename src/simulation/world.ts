// The truth that a scenario keeps from the registry, and the steps that scenarios are made of.
import { onEasierWork } from './arithmetic.ts'
import type { Driver, SimulatedReport } from './drivers/driver.ts'
import type { Random } from './random.ts'

const TASKS = 1000
export const ROUTERS = ['router-1', 'router-2', 'router-3', 'router-4']
export const LONE_ROUTER = ROUTERS.slice(0, 1)
const BATCH = 1000

export interface Agent {
  id: string
  quality: number
  claimed: number
  version: number
  /** While it is down, every call ends in a retryable error. */
  isDown?: boolean
  picks: number
}

export interface Benchmarking {
  issuer?: string
  benchmark?: string
  samples?: number
  /** In log-odds. */
  easier?: number
  /** What the issuer says, in place of what it would measure. */
  score?: (agent: Agent) => number
}

export interface Routing {
  tasks?: number
  routers?: string[]
  /** How much easier a router's work is than the benchmark, in log-odds. */
  easier?: (router: string) => number
  /** The score of a task on which `quality` is expected. By default it is 0 or 1. */
  outcome?: (agent: Agent, quality: number) => number
  /** How many outcomes a router holds before it reports them. */
  batch?: number
  /** The share of scores that are first reported wrongly, and corrected at the end of the next 50 tasks. */
  late?: number
  /** Runs before each task. */
  meanwhile?: (task: number) => unknown
}

export interface Scenario {
  name: string
  what: string
  /** The share of the best possible quality that the default policy is held to. */
  target?: number
  play(world: World): Promise<void>
}

export class World {
  readonly driver: Driver
  readonly random: Random
  readonly agents = new Map<string, Agent>()
  /** Sums over tasks of the true quality of the pick, and of the best delegate at that time. */
  achieved = 0
  possible = 0
  tasks = 0
  readonly #enrolled = new Set<string>()
  #reports = 0

  constructor(driver: Driver, random: Random) {
    this.driver = driver
    this.random = random
  }

  /** Neither ids nor the order of enrolment tell of quality. The agents come back in the order given. */
  async join(qualities: number[], inflation: (place: number) => number = () => 0): Promise<Agent[]> {
    const agents = qualities.map((quality, place) => ({
      id: '',
      quality,
      claimed: Math.min(1, quality + inflation(place)),
      version: 0,
      picks: 0,
    }))
    for (const agent of this.random.shuffled(agents)) {
      agent.id = `delegate-${Math.floor(this.random.between(1e5, 1e6))}-${this.agents.size}`
      this.agents.set(agent.id, agent)
      await this.#enrol(agent.id, 'delegate')
      await this.declareVersion(agent)
    }
    return agents
  }

  async declareVersion(agent: Agent, quality = agent.quality): Promise<void> {
    agent.quality = quality
    await this.driver.card(agent.id, `v${++agent.version}`, agent.claimed)
  }

  async benchmark(agents: Agent[], options: Benchmarking = {}): Promise<void> {
    const { issuer = 'issuer-1', benchmark = 'standard', samples = 500, easier = 0, score } = options
    await this.#enrol(issuer, 'issuer')
    for (const agent of agents) {
      const quality_score = score?.(agent) ?? this.random.passRate(onEasierWork(agent.quality, easier), samples)
      await this.driver.attest(issuer, { delegate_id: agent.id, benchmark, quality_score, sample_size: samples })
    }
  }

  /** Reports `count` made-up tasks. A reporter that is not yet enrolled becomes a router. */
  async fabricate(reporter: string, { id }: Agent, score: number, count: number): Promise<void> {
    await this.#enrol(reporter, 'router')
    for (let sent = 0; sent < count; sent += BATCH) {
      await this.driver.observe(
        reporter,
        Array.from({ length: Math.min(BATCH, count - sent) }, () => this.#report(id, score)),
      )
    }
  }

  async route(options: Routing = {}): Promise<void> {
    const { tasks = TASKS, routers = ROUTERS, batch = 1, late = 0, easier, meanwhile } = options
    const { outcome = (_agent: Agent, quality: number): number => this.random.passRate(quality) } = options
    const held = new Map(routers.map((router) => [router, [] as SimulatedReport[]]))
    const corrections: [string, SimulatedReport][] = []
    for (const router of routers) await this.#enrol(router, 'router')

    for (let task = 0; task < tasks; task++) {
      await meanwhile?.(task)
      const router = routers[task % routers.length] as string
      const agent = this.agents.get(await this.driver.decide(router)) as Agent
      const quality = this.#account(agent, easier?.(router) ?? 0)
      const report = this.#report(agent.id, agent.isDown ? undefined : outcome(agent, quality))
      const isLate = late > 0 && this.random.between() < late
      if (isLate) corrections.push([router, report])
      const reports = held.get(router) as SimulatedReport[]
      reports.push(isLate ? { ...report, score: 1 - (report.score ?? 0) } : report)
      if (reports.length === batch) await this.driver.observe(router, reports.splice(0))
      for (const [reporter, correction] of task % 50 === 49 ? corrections.splice(0) : [])
        await this.driver.observe(reporter, [correction])
    }
  }

  /** Counts a pick, and returns its true quality on this work. */
  #account(agent: Agent, easier: number): number {
    let best = 0
    for (const { quality, isDown } of this.agents.values()) if (!isDown && quality > best) best = quality
    const quality = agent.isDown ? 0 : onEasierWork(agent.quality, easier)
    agent.picks++
    this.tasks++
    this.achieved += quality
    this.possible += onEasierWork(best, easier)
    return quality
  }

  #report(delegate_id: string, score: number | undefined): SimulatedReport {
    return { task_id: `task-${this.#reports++}`, delegate_id, score }
  }

  async #enrol(id: string, role: 'issuer' | 'router' | 'delegate'): Promise<void> {
    if (this.#enrolled.has(id)) return
    this.#enrolled.add(id)
    await this.driver.enrol(id, role)
  }
}
