// Averages per-task rows into one score. A task counts once however often it was run.
import type { TaskResult } from '../../protocol/stored/task-results.ts'
import { median } from '../../read-models/median.ts'
import { Slots } from './slots.ts'
import { type PerTask, shortfall, type Task, TaskSet } from './task-set.ts'

const [SCORE, LATENCY, COST] = [0, 0, 2]

export interface Figures {
  score: number
  count: number
  latencyMs?: number
  costUsd?: number
  perTask: PerTask
  partial?: string
}

export class TaskScores {
  rows = 0
  /** The largest score of any row. */
  peak = 0
  readonly set: TaskSet
  readonly #scores = new Slots(2)
  readonly #spent = new Slots(4)
  readonly #taken: Task[] = []
  readonly #latencies: number[] = []
  #cost = 0
  #costed = 0

  constructor(set = new TaskSet()) {
    this.set = set
  }

  get tasks(): number {
    return this.#scores.size
  }

  add(task: string, score: number, latencyMs?: number, costUsd?: number): void {
    const key = this.set.add(task)
    const before = this.tasks
    this.#scores.addToMean(this.#scores.insert(key), SCORE, score)
    if (this.tasks > before && this.set.hasIds) this.#taken.push(this.set.task(key))
    this.rows++
    this.peak = Math.max(this.peak, score)
    if (latencyMs !== undefined) {
      this.#latencies.push(latencyMs)
      if (this.set.hasIds) this.#spent.addToMean(this.#spent.insert(key), LATENCY, latencyMs)
    }
    if (costUsd !== undefined) {
      this.#cost += costUsd
      this.#costed++
      if (this.set.hasIds) this.#spent.addToMean(this.#spent.insert(key), COST, costUsd)
    }
  }

  #resultOf({ key, id, shared }: Task, top: number): TaskResult {
    const score = this.#scores.mean(this.#scores.find(key), SCORE) / top
    const spent = this.#spent.find(key)
    const [latency_ms, cost_usd] = [this.#spent.mean(spent, LATENCY), this.#spent.mean(spent, COST)]
    if (cost_usd >= 0 && latency_ms >= 0) return { task_id: id, score, cost_usd, latency_ms }
    if (cost_usd >= 0) return { task_id: id, score, cost_usd }
    if (latency_ms >= 0) return { task_id: id, score, latency_ms }
    if (score !== 0 && score !== 1) return { task_id: id, score }
    shared[score] ??= { task_id: id, score }
    return shared[score]
  }

  /** In the order in which the file first names the tasks. */
  #results(top: number): TaskResult[] {
    return this.#taken.sort((a, b) => a.position - b.position).map((task) => this.#resultOf(task, top))
  }

  /** The mean, over tasks, of each task's mean. */
  mean(): number {
    let sum = 0
    this.#scores.forEach((slot) => {
      sum += this.#scores.mean(slot, SCORE)
    })
    return sum / this.tasks
  }

  /** `top` is the highest possible score of a row. */
  figures(top = 1): Figures {
    return {
      score: this.mean() / top,
      count: this.tasks,
      latencyMs: median(this.#latencies),
      costUsd: this.#costed > 0 ? Number((this.#cost / this.#costed).toPrecision(12)) : undefined,
      perTask: { set: this.set, results: this.set.hasIds ? this.#results(top) : undefined },
      partial: shortfall(this.tasks, this.set.size),
    }
  }
}
