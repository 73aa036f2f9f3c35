// A circuit breaker for failures that the router cannot report, because the fault may have been the caller's. The
// registry never hears of them, so without this a delegate could keep its rank by refusing every task, or by hanging.
import { LRUCache } from 'lru-cache'
import type { Ambiguity } from './attempt.ts'
import { type PreparedTask, timeoutOf } from './prepared-task.ts'

/** How many ambiguous failures are put down to the caller before the delegate is suspected. */
const TOLERATED = 2
const MAX_OPEN_TASKS = 64
const DELEGATES_PER_SKILL = 100

interface Circuit {
  /** Ambiguous failures since the delegate's last usable output. */
  failures: number
  /** How many tasks other delegates must serve before this one is picked again. */
  openFor: number
  /** Whether a task could fail as the last one did. The circuit stays closed for other tasks. */
  appliesTo(task: PreparedTask): boolean
  /** Refusals that no other delegate has repeated. */
  refusals: number
  /** Whether any task has been served since the first of those refusals. */
  isCallerSound: boolean
}

function scopeOf(task: PreparedTask, ambiguity: Ambiguity): Circuit['appliesTo'] {
  const limit = timeoutOf(task)
  if (ambiguity === 'timed_out') return (other) => timeoutOf(other) <= limit
  return ambiguity === 'aborted' ? ({ signal }) => signal !== undefined : () => true
}

export class CircuitBreaker {
  readonly #bySkill = new LRUCache<string, LRUCache<string, Circuit>>({ max: 1000 })

  /** The delegates that this task should go to only if there is no other. */
  tripped(task: PreparedTask): string[] {
    const circuits = [...(this.#bySkill.get(task.skill) ?? [])]
    return circuits.filter(([, { openFor, appliesTo }]) => openFor > 0 && appliesTo(task)).map(([id]) => id)
  }

  recordFailure(task: PreparedTask, delegate: string, ambiguity: Ambiguity): void {
    const circuit = this.#circuit(task, delegate)
    // Concurrent tasks that fail together count as one failure.
    if (circuit.openFor > 0) return
    circuit.appliesTo = scopeOf(task, ambiguity)
    if (++circuit.failures >= TOLERATED) circuit.openFor = Math.min(MAX_OPEN_TASKS, 4 ** (circuit.failures - TOLERATED))
  }

  /** Records a refusal, and says whether to try another delegate. While no task succeeds, the caller is blamed. */
  wantsSecondOpinion(task: PreparedTask, delegate: string): boolean {
    const circuit = this.#circuit(task, delegate)
    if (circuit.refusals === 0) circuit.isCallerSound = false
    return ++circuit.refusals > TOLERATED && circuit.isCallerSound
  }

  /** Clears the count, because another delegate refused the same task. */
  upholdRefusal(task: PreparedTask, delegate: string): void {
    this.#circuit(task, delegate).refusals = 0
  }

  recordSuccess(task: PreparedTask, delegate: string): void {
    for (const [id, circuit] of this.#bySkill.get(task.skill) ?? []) {
      circuit.isCallerSound = true
      if (!circuit.appliesTo(task)) continue
      if (id === delegate) circuit.failures = circuit.openFor = 0
      else if (circuit.openFor > 0) circuit.openFor--
    }
  }

  #circuit({ skill }: PreparedTask, delegate: string): Circuit {
    const circuits = this.#bySkill.get(skill) ?? new LRUCache<string, Circuit>({ max: DELEGATES_PER_SKILL })
    const fresh = { failures: 0, openFor: 0, appliesTo: (): boolean => true, refusals: 0, isCallerSound: false }
    const circuit = circuits.get(delegate) ?? fresh
    this.#bySkill.set(skill, circuits.set(delegate, circuit))
    return circuit
  }
}
