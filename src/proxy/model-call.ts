// One call from a caller, as a task of the routing loop. The loop decides, falls back, checks and reports.
import type { ServerResponse } from 'node:http'
import { type Assignment, type Attempt, type Routed, TaskFailed, type Work } from '../client/routing/task.ts'
import { withTimeout } from '../client/waiting.ts'
import { failurePolicyOf } from '../contracts/document/terms.ts'
import { fail, quote } from '../protocol/errors.ts'
import type { Affinity, Thread } from './affinity.ts'
import { type Caller, type Callers, isKeyRefused } from './callers/callers.ts'
import { type Config, type SkillConfig, skillConfig } from './config.ts'
import { objectText } from './json-members.ts'
import type { Case, Judges } from './judge.ts'
import type { Monitor } from './monitor.ts'
import { needsStored, newReading, type Reading } from './protocols/protocol.ts'
import { asHeaderValue, drained, refuse, STREAM_HEADERS, send } from './replies.ts'
import type { ModelRequest } from './request.ts'
import { type Forward, readStream, readWhole } from './upstream/answer.ts'
import { providerErrorOf } from './upstream/failures.ts'
import { ANSWER_BYTES, tooLong } from './upstream/limits.ts'
import type { Provider } from './upstream/provider.ts'

/** What all calls share. */
export interface Services {
  config: Config
  providers: Map<string, Provider>
  callers: Callers
  affinity: Affinity
  judges: Judges
  monitor: Monitor
}

interface Answer {
  reading: Reading
  headers: Record<string, string>
  /** What the caller has not been sent yet. */
  rest: string | Buffer
}

/** The longest that an answer waits for its report, when a later call will look for that report. */
const REPORT_MS = 1000

/** What a contract checks: the text, or the JSON that it holds, or else the tool calls. */
function outputOf({ text, toolCalls }: Reading): unknown {
  if (toolCalls.size > 0) return { tool_calls: [...toolCalls.values()] }
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text
  } catch {
    return text
  }
}

export class ModelCall {
  readonly #services: Services
  readonly #caller: Caller
  readonly #request: ModelRequest
  readonly #response: ServerResponse
  readonly #taskId: string
  readonly #skill: SkillConfig
  readonly #isJudgedLater: boolean
  /** By delegate. A cascade may serve an earlier one than the last. */
  readonly #answers = new Map<string, Answer>()

  constructor(services: Services, caller: Caller, request: ModelRequest, response: ServerResponse, taskId: string) {
    this.#services = services
    this.#caller = caller
    this.#request = request
    this.#response = response
    this.#taskId = taskId
    this.#skill = skillConfig(services.config, request.skill)
    const { judge, needsVerdict } = this.#skill
    this.#isJudgedLater = !!judge && !needsVerdict && Math.random() < judge.share
  }

  /** Answers the caller, or throws if no delegate was called or `signal` ended the call. It then waits for any judge. */
  async run(signal: AbortSignal): Promise<void> {
    const { affinity, callers } = this.#services
    const thread = await affinity.threadOf(this.#caller, this.#request)
    try {
      const routed = await this.#route(thread, signal).catch(async (error) => {
        // A delegate that has moved out of the caller's sight must not take the others with it.
        if (error instanceof TaskFailed || error.code !== 'UNKNOWN_DELEGATE') throw error
        await callers.refresh(this.#caller)
        return this.#route(thread, signal)
      })
      await this.#serve(routed, thread, signal)
    } catch (error) {
      if (error instanceof TaskFailed) return this.#refuse(error, signal)
      if (isKeyRefused(error)) callers.forget(this.#caller)
      throw error
    } finally {
      thread.begin()
    }
  }

  async #route(thread: Thread, signal: AbortSignal): Promise<Routed> {
    const { callers, judges } = this.#services
    const caller = this.#caller
    const { skill } = this.#request
    const { delegates, query, contract, accept, judge, needsVerdict, timeoutMs } = this.#skill
    if (!delegates.some((id) => caller.directory.registered.has(id))) await callers.refresh(caller)
    return caller.router.route({
      delegates: this.#candidates(thread.delegate),
      skill,
      task_id: this.#taskId,
      input: (contract ?? query.contract_id) ? JSON.parse(objectText(this.#request.members)) : undefined,
      contract,
      accept,
      signal,
      timeoutMs,
      prefer: thread.delegate,
      // A second try is worth its wait only where moving would lose something, such as a cached prompt.
      retry: thread.delegate !== undefined && !needsStored(this.#request.continuation),
      standby: caller.directory.skills.get(skill),
      requireReceipt: !callers.isFresh(caller),
      call: (assignment) => this.#call(assignment, thread),
      score:
        judge && needsVerdict
          ? (_, { delegate_id, signal }) => judges.score(judge, this.#caseOf(delegate_id), signal)
          : undefined,
      // V8 builds an object several times faster when no member follows a spread.
      ...query,
    })
  }

  #candidates(earlier: string | undefined): string[] {
    const { protocol, skill } = this.#request
    const providerOf = (id: string): Provider => this.#services.providers.get(id) as Provider
    const registered = this.#skill.delegates.filter((id) => this.#caller.directory.registered.has(id))
    if (registered.length === 0)
      fail('EMPTY_POOL', `no delegate for ${quote(skill)} is in the registry: start the proxy with --register`)
    const speakers = registered.filter((id) => providerOf(id).maySpeak(protocol))
    if (speakers.length === 0)
      fail(
        'INVALID_REQUEST',
        `no delegate for ${quote(skill)} speaks /v1${protocol.path}, and the proxy translates nothing`,
      )
    if (earlier !== undefined && needsStored(this.#request.continuation)) {
      if (speakers.includes(earlier)) return [earlier]
      fail('INVALID_REQUEST', `the earlier answer is stored at ${quote(earlier)}, which does not serve ${quote(skill)}`)
    }
    const likely = speakers.filter((id) => !providerOf(id).lacksRoute(protocol))
    return likely.length > 0 ? likely : speakers
  }

  async #call(assignment: Assignment, thread: Thread): Promise<Work> {
    const { delegate_id, decision_id, contract, signal, commit } = assignment
    const [request, response] = [this.#request, this.#response]
    const { protocol } = request
    const { needsVerdict, timeoutMs } = this.#skill
    const provider = this.#services.providers.get(delegate_id) as Provider
    const started = performance.now()
    thread.begin(delegate_id)
    const reply = await provider.send(request, signal, timeoutMs)
    const reading = newReading(needsVerdict || this.#isJudgedLater || !!contract)
    const headers = reply.isStream ? { ...reply.headers, ...STREAM_HEADERS } : reply.headers

    let held = ''
    const hold: Forward = (text) => {
      held += text
      if (held.length > ANSWER_BYTES) throw tooLong()
      return undefined
    }
    // The time that a slow caller takes to read is not the delegate's latency.
    let pausedMs = 0
    const pass: Forward = (text) => {
      signal.throwIfAborted()
      if (!response.headersSent) {
        commit()
        if (!this.#isJudgedLater) request.members = []
        this.#name(delegate_id, decision_id).writeHead(200, headers)
      }
      if (response.write(text)) return undefined
      const since = performance.now()
      return drained(response, timeoutMs).then(() => {
        pausedMs += performance.now() - since
      })
    }
    // An answer that a check may turn down cannot be shown as it comes.
    const mayBeRefused = !!contract && (failurePolicyOf(contract) !== 'fail_open' || !!contract.failure_handling)
    const last = reply.isStream
      ? await readStream(reply, protocol, reading, needsVerdict || mayBeRefused ? hold : pass)
      : await readWhole(reply, protocol, reading)

    this.#answers.set(delegate_id, { reading, headers, rest: held ? held + last : last })
    const usage = provider.usageOf(reading.usage ? protocol.tokensOf(reading.usage) : undefined)
    if (pausedMs > 0) usage.latency_ms = Math.round(performance.now() - started - pausedMs)
    this.#services.monitor.used(request.skill, delegate_id, usage)
    const parent_task_id = thread.parentOf(delegate_id, reading)
    return { output: contract && outputOf(reading), usage, parent_task_id, response_id: reading.id }
  }

  async #serve(routed: Routed, thread: Thread, signal: AbortSignal): Promise<void> {
    const { delegate_id, attempts, accepted, parent_task_id } = routed
    const [caller, response] = [this.#caller, this.#response]
    const { reading, headers, rest } = this.#answers.get(delegate_id) as Answer
    const { decision } = attempts.findLast((attempt) => attempt.delegate_id === delegate_id) as Attempt
    this.#count(attempts)
    thread.remember(delegate_id, reading)
    // The caller may continue at another proxy as soon as it has the end of this answer.
    if (parent_task_id && decision) await withTimeout(REPORT_MS, signal, () => caller.router.tryFlush()).catch(() => {})
    if (response.headersSent) response.end(rest)
    else {
      if (this.#skill.needsVerdict) response.setHeader('x-vouchlog-accepted', String(accepted))
      send(this.#name(delegate_id, decision?.id), 200, rest, headers)
    }
    const { judge } = this.#skill
    // An answer that broke its contract already has its score.
    if (judge && this.#isJudgedLater && !routed.report?.violations.length)
      await this.#services.judges.scoreLater(judge, this.#caseOf(delegate_id), caller, signal)
  }

  #refuse(failed: TaskFailed, signal: AbortSignal): void {
    const response = this.#response
    const { delegate_id, decision, error = failed } = failed.attempts.at(-1) as Attempt
    this.#count(failed.attempts)
    if (!response.headersSent) this.#name(delegate_id, decision?.id)
    signal.throwIfAborted()
    const given = providerErrorOf(error)
    const provider = this.#services.providers.get(delegate_id) as Provider
    refuse(response, this.#request.protocol, failed, given && { ...given, body: provider.withoutKey(given.body) })
  }

  #name(delegate: string, decisionId = 'none'): ServerResponse {
    return this.#response
      .setHeader('x-vouchlog-delegate', asHeaderValue(delegate))
      .setHeader('x-vouchlog-decision', decisionId)
  }

  #count(attempts: Attempt[]): void {
    for (const attempt of attempts) this.#services.monitor.attempted(this.#request.skill, attempt)
  }

  #caseOf(delegate: string): Case {
    return { task_id: this.#taskId, request: this.#request, reading: (this.#answers.get(delegate) as Answer).reading }
  }
}
