// A task's trace: the hops that its work passed through, which the API calls its lineage. Task ids belong to their
// reporters, so the walk moves to another reporter's entries only by following a call to that party.

import { fail, quote } from '../../../protocol/errors.ts'
import { LIMITS } from '../../../protocol/limits.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import type { Hop, TaskLineage } from '../../../protocol/routes/lineage.ts'
import { decisionIndex } from '../../../protocol/stored/entries.ts'
import { taskBehind } from '../../../protocol/stored/retries.ts'
import { stepInPlan } from '../../../read-models/decisions.ts'
import {
  firstIndexOf,
  isDecision,
  isReport,
  type Logged,
  type LoggedReport,
} from '../../../state/observations/logged.ts'
import { requireDelegate, requireParty } from '../../../state/parties/parties.ts'
import type { Party } from '../../../state/rows.ts'
import { forbid, mayReportOn, oversees } from '../../access/access.ts'
import { readEntries } from '../../archive/entries.ts'
import type { Call } from '../../call.ts'
import type { Registry } from '../../registry.ts'
import { readContracts } from '../../search/contract-index.ts'
import { describeDecision } from '../routing/decisions.ts'
import { hopOf, latestReports, markTooDeep, stepsOf } from './hops.ts'
import { TaskReader } from './task-reader.ts'

/** Decisions, the task's own hops and later hops each have this limit, so a busy delegate crowds out no other attempt. */
const MAX_SHOWN = 1000

/** How the work reached a reporter. */
interface Path {
  depth: number
  parent: number | null
  callers: string[]
  /** The reporter's own tasks above this one. */
  tasks: string[]
  /** The greatest depth allowed, and a description of the limit that sets it. */
  deepest: number
  bound: string
  /** The hops above whose contracts limit how far their work may be handed on. */
  limited: { hop: Hop; allowed: number }[]
}

const START: Path = {
  depth: 0,
  parent: null,
  callers: [],
  tasks: [],
  deepest: LIMITS.lineageHops,
  bound: `the limit of ${LIMITS.lineageHops} hops`,
  limited: [],
}

const purposeOf = ({ parent }: Path): 'own' | 'followed' => (parent === null ? 'own' : 'followed')

class TraceWalk {
  readonly hops: Hop[] = []
  readonly problems: TaskLineage['problems'] = []
  /** Log indexes of decisions. */
  readonly decisions = new Set<number>()
  readonly reader: TaskReader
  truncated = false
  readonly #registry: Registry
  readonly #viewer: Party
  readonly #visited = new Set<string>()
  readonly #shown = { own: 0, followed: 0 }

  constructor(registry: Registry, viewer: Party) {
    this.#registry = registry
    this.#viewer = viewer
    this.reader = new TaskReader(registry)
  }

  /** Follows all that `reporter` says of `task` and of its subtasks. */
  async visit(reporter: string, task: string, path: Path): Promise<void> {
    if (path.tasks.includes(task) && this.hops.length > 0) {
      this.#flag('cycle', `the task ${quote(task)} of ${quote(reporter)} is among its own parents`)
    }
    const key = `${reporter}\n${task}`
    if (this.#visited.has(key) || this.#isFull(path)) return
    const entries = await this.reader.naming(task, reporter, purposeOf(path))
    if (entries.length > 0 && !(await this.#mayCross(reporter, task, path))) return
    this.#visited.add(key)
    for (const { index, entry } of entries.filter(isDecision))
      if (entry.query.task_id === task) this.decisions.add(index)
    const reports = entries.filter(isReport)
    const own = reports.filter(({ entry }) => entry.task_id === task)
    const below = { ...path, tasks: [...path.tasks, task] }
    const subtasks = reports.filter(({ entry }) => entry.parent_task_id === task && entry.task_id !== task)
    const retries = subtasks.filter(({ entry }) => taskBehind(entry) === task)
    // A retry has a task id of its own, but is one of the task's calls, and so takes its turn among them.
    const calls = latestReports(this.#registry.state, [...own, ...retries]).sort(
      (a, b) => firstIndexOf(a) - firstIndexOf(b),
    )
    for (const call of calls) {
      const { task_id } = call.entry
      await (task_id === task ? this.follow(call, path) : this.visit(reporter, task_id, below))
    }
    for (const subtask of new Set(subtasks.map(({ entry }) => entry.task_id)))
      await this.visit(reporter, subtask, below)
  }

  /** Adds one report, the steps in its provenance, and what its delegate says of the task in turn. */
  async follow(report: LoggedReport, path: Path): Promise<void> {
    if (this.#isFull(path)) return
    const { store, state } = this.#registry
    const { by, delegate_id, task_id, contract_id, decision_id = '' } = report.entry
    const decided = decisionIndex(decision_id)
    if (decided !== undefined) this.decisions.add(decided)

    // A delegate's report on its own work describes the hop that reached it a second time, so it goes no deeper.
    const isOwn = by === delegate_id
    const reached = isOwn && path.parent !== null ? this.hops[path.parent] : undefined
    const contract =
      contract_id === undefined ? undefined : (await readContracts(store, state, [contract_id])).get(contract_id)
    // A contract's limits and a call's usage are for the two sides of that call.
    const seesTerms = oversees(this.#viewer) || [by, delegate_id].includes(this.#viewer.id)
    const hop = hopOf(state, report, reached ?? path, seesTerms ? contract?.terms : undefined)
    const callers = isOwn ? path.callers : [...path.callers, by]
    let below = this.#add(hop, { ...path, callers }, isOwn)
    const allowed = contract?.terms.max_delegation_depth
    if (below && allowed !== undefined) {
      below = { ...below, limited: [...below.limited, { hop, allowed }] }
      if (hop.depth + allowed < below.deepest)
        below = { ...below, deepest: hop.depth + allowed, bound: `a contract's max_delegation_depth of ${allowed}` }
    }

    let further = below
    for (const step of stepsOf(report.entry, hop)) {
      if (!further || this.#isFull(further)) break
      const caller = (this.hops[further.parent as number] as Hop).delegate_id
      const { depth, parent } = further
      further = this.#add({ ...step, depth, parent }, { ...further, callers: [...further.callers, caller] })
    }
    if (below && !isOwn) await this.visit(delegate_id, task_id, below)
  }

  /** Anyone can say that it called a delegate, so only the first to say so is shown what the delegate did next. */
  async #mayCross(delegate: string, task: string, { parent, callers, tasks }: Path): Promise<boolean> {
    const isCrossing = parent !== null && tasks.length === 0
    if (!isCrossing || oversees(this.#viewer) || delegate === this.#viewer.id) return true
    const { state } = this.#registry
    if (!mayReportOn(state, this.#viewer, requireDelegate(state, delegate), state.at)) return false
    return (await this.reader.firstCaller(task, delegate)) === callers.at(-1)
  }

  /** Returns the path below the hop, unless the walk must end there. */
  #add(hop: Hop, path: Path, isOwn = false): Path | undefined {
    const { delegate_id: id, depth } = hop
    const parent = this.hops.push(hop) - 1
    this.#shown[purposeOf(path)]++
    if (!isOwn && depth === path.deepest + 1) this.#flag('depth_exceeded', `${quote(id)} is beyond ${path.bound}`)
    for (const { hop: above, allowed } of isOwn || hop.void ? [] : path.limited) {
      if (depth - above.depth > allowed) markTooDeep(above, allowed, depth - above.depth)
    }
    if (path.callers.includes(id)) return this.#flag('cycle', `the work came back to ${quote(id)}`)
    if (depth <= LIMITS.lineageHops) return { ...path, depth: depth + 1, parent, tasks: [] }
    this.truncated = true
    return undefined
  }

  #flag(code: 'cycle' | 'depth_exceeded', message: string): undefined {
    this.problems.push({ code, hop: this.hops.length - 1, message })
  }

  #isFull(path: Path): boolean {
    const isFull = this.#shown[purposeOf(path)] >= MAX_SHOWN
    this.truncated ||= isFull
    return isFull
  }
}

/** Everyone who has a task of this id. Those whom nobody called come first, and lead to the others. */
function ownersOf(task: string, found: Logged[]): string[] {
  const reports = found.filter(isReport).filter(({ entry }) => entry.task_id === task || entry.parent_task_id === task)
  const decisions = found.filter(isDecision).filter(({ entry }) => entry.query.task_id === task)
  const called = new Set(reports.flatMap(({ entry }) => (entry.by === entry.delegate_id ? [] : entry.delegate_id)))
  const owners = new Set([...decisions, ...reports].map(({ entry }) => entry.by))
  return [...owners].sort((a, b) => Number(called.has(a)) - Number(called.has(b)))
}

export async function lineage(call: Call, { id, reporter }: Input<'lineage'>): Promise<TaskLineage> {
  const { registry, caller } = call
  if (!oversees(caller) && (reporter ?? caller.id) !== caller.id) forbid(caller, "read another party's tasks")
  if (reporter !== undefined) requireParty(registry.state, reporter)
  const walk = new TraceWalk(registry, caller)
  if (caller.role === 'delegate' && reporter === undefined) {
    // A delegate may read what its callers reported of it, but not their other attempts or their decisions.
    const calls = (await walk.reader.callsTo(id, caller.id)).filter(isReport)
    for (const report of latestReports(registry.state, calls)) await walk.follow(report, START)
  }
  const isEveryones = reporter === undefined && oversees(caller)
  const owners = isEveryones ? ownersOf(id, await walk.reader.naming(id, undefined, 'calls')) : [reporter ?? caller.id]
  for (const owner of owners) await walk.visit(owner, id, START)

  const indexes = [...walk.decisions].sort((a, b) => a - b)
  const decisions = (await readEntries(registry.store, indexes.slice(0, MAX_SHOWN)))
    .filter(isDecision)
    .filter(({ entry }) => oversees(caller) || entry.by === caller.id)
    .map((decided) => describeDecision(call, decided))
  const { hops, problems } = walk
  const named = new Map(decisions.map((decision) => [decision.id, decision]))
  for (const hop of hops.filter(({ source }) => source !== 'provenance')) {
    const decision =
      hop.decision_id === null
        ? decisions.findLast(
            ({ router, query, log_index }) =>
              router === hop.reported_by && query.task_id === hop.task_id && log_index < hop.log_index,
          )
        : named.get(hop.decision_id)
    hop.step = decision ? stepInPlan(decision, hop.delegate_id) : null
  }
  const truncated = walk.truncated || walk.reader.truncated || indexes.length > MAX_SHOWN
  if (hops.length + decisions.length === 0 && !truncated) {
    const whose = isEveryones ? '' : ` of ${quote(reporter ?? caller.id)}`
    fail('NOT_FOUND', `no decision or report${whose} names the task ${quote(id)}`)
  }
  return { task_id: id, decisions, hops, problems, truncated }
}
