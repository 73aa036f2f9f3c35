// The tasks that were set, which every agent in a file shares.
import { createHash } from 'node:crypto'
import { LIMITS } from '../../protocol/limits.ts'
import { TASK_RESULT_LIMITS, type TaskResult, taskSetDigest } from '../../protocol/stored/task-results.ts'
import { fingerprint, Slots } from './slots.ts'

/** Stands for text that must not reach the registry, such as a task's input. */
export const shortHash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16)

/** A name that is too long for an id, or has control characters, ends in its hash. */
function toTaskId(name: string): string {
  const printable = name.replace(/[\p{Cc}\p{Cs}]/gu, ' ')
  if (printable === name && name.length <= LIMITS.idLength) return name
  return `${printable.slice(0, LIMITS.idLength - 17).replace(/\p{Cs}$/u, '')}#${shortHash(name)}`
}

export interface Task {
  key: number
  id: string
  position: number
  /** The results 0 and 1, which agents share so that a large table needs no object for each row. */
  shared: TaskResult[]
}

export class TaskSet {
  readonly #keys = new Slots(0)
  /** Given up past the limit, where tasks are only counted. */
  #tasks: Map<number, Task> | undefined = new Map()
  #digest: string | undefined

  get size(): number {
    return this.#keys.size
  }

  get hasIds(): boolean {
    return this.#tasks !== undefined
  }

  /** Returns the task's key. */
  add(name: string): number {
    const key = fingerprint(name)
    const position = this.size
    this.#keys.insert(key)
    if (this.size > TASK_RESULT_LIMITS.tasks) this.#tasks = undefined
    if (this.size > position) this.#tasks?.set(key, { key, id: toTaskId(name), position, shared: [] })
    return key
  }

  task(key: number): Task {
    return this.#tasks?.get(key) as Task
  }

  ids(): string[] {
    return Array.from(this.#tasks?.values() ?? [], ({ id }) => id)
  }

  /** To be asked for once every task has been added. */
  digest(): string {
    this.#digest ??= this.#tasks ? taskSetDigest(this.ids()) : this.#digestOfKeys()
    return this.#digest
  }

  /** Past the limit only the ids' fingerprints are kept. Those tell one set from another as well. */
  #digestOfKeys(): string {
    const keys: number[] = []
    this.#keys.forEach((_, key) => {
      keys.push(key)
    })
    return createHash('sha256').update(Float64Array.from(keys).sort()).digest('base64url')
  }
}

export interface PerTask {
  set: TaskSet
  /** Absent past the limit, and where the file does not give each task's score. */
  results?: TaskResult[]
}

/** Several benchmarks' tasks as one set, each id under its benchmark's name. */
export function poolTasks(parts: [name: string | undefined, tasks: PerTask | undefined][]): PerTask | undefined {
  const set = new TaskSet()
  let results: TaskResult[] | undefined = []
  for (const [name, tasks] of parts) {
    if (!tasks?.set.hasIds) return tasks
    const under = (id: string): string =>
      toTaskId(name === undefined || id.startsWith(`${name}/`) ? id : `${name}/${id}`)
    for (const id of tasks.set.ids()) set.add(under(id))
    if (!tasks.results || !set.hasIds) results = undefined
    for (const result of tasks.results ?? []) results?.push({ ...result, task_id: under(result.task_id) })
  }
  return { set, results }
}

/** Why a run that took only some of the tasks is partial. It may lack a twentieth of them. */
export function shortfall(taken: number, set: number): string | undefined {
  return (set - taken) * 20 > set ? `it has a result for ${taken} of ${set} tasks` : undefined
}
