// A skill's judge: an HTTP endpoint that is sent a request with its answer, and replies with a score.
import type { Dispatcher } from 'undici'
import { z } from 'zod'
import { withTimeout } from '../client/waiting.ts'
import { Score } from '../protocol/values.ts'
import type { Caller } from './callers/callers.ts'
import { type JudgeConfig, MEBIBYTE } from './config.ts'
import { objectText } from './json-members.ts'
import type { Monitor } from './monitor.ts'
import type { Reading } from './protocols/protocol.ts'
import type { ModelRequest } from './request.ts'
import { readAnswer } from './upstream/limits.ts'

const Verdict = z.object({ score: z.union([Score, z.boolean().transform(Number), z.null()]) })

export interface Case {
  task_id: string
  request: ModelRequest
  reading: Reading
}

/** It does not say which delegate answered, so that a judge cannot favour one. */
function bodyOf({ task_id, request: { skill, protocol, members }, reading }: Case): string {
  const facts = {
    task_id,
    skill,
    protocol: protocol.name,
    output: reading.text,
    tool_calls: [...reading.toolCalls.values()],
  }
  return `${JSON.stringify(facts).slice(0, -1)},"request":${objectText(members)}}`
}

export class Judges {
  readonly #dispatcher: Dispatcher
  readonly #monitor: Monitor
  readonly #limit: number
  #open = 0

  constructor(dispatcher: Dispatcher, monitor: Monitor, limit: number) {
    this.#dispatcher = dispatcher
    this.#monitor = monitor
    this.#limit = limit
  }

  /** Null if the judge abstains or fails. Its failure says nothing of the delegate. */
  async score(judge: JudgeConfig, judged: Case, signal?: AbortSignal): Promise<number | null> {
    const { skill } = judged.request
    try {
      const ask = (limited: AbortSignal): Promise<number | null> => this.#ask(judge, judged, limited)
      const score = await withTimeout(judge.timeout_seconds * 1000, signal, ask)
      this.#monitor.judged(skill, score === null ? 'abstained' : 'scored')
      return score
    } catch (error) {
      if (!signal?.aborted)
        this.#monitor.judged(skill, 'failed', (error as { code?: string }).code ?? 'INVALID_VERDICT')
      return null
    }
  }

  /** Scores an answer that has been served. A slow judge misses answers, and holds nobody up. */
  async scoreLater(judge: JudgeConfig, judged: Case, { scores }: Caller, signal: AbortSignal): Promise<void> {
    if (this.#open >= this.#limit) return this.#monitor.judged(judged.request.skill, 'skipped')
    this.#open++
    const score = await this.score(judge, judged, signal)
    this.#open--
    if (score !== null) scores.add({ task_id: judged.task_id, name: judge.name, score })
  }

  async #ask({ url, apiKey }: JudgeConfig, judged: Case, signal: AbortSignal): Promise<number | null> {
    const { origin, pathname, search } = new URL(url)
    const { statusCode, body } = await this.#dispatcher.request({
      origin,
      path: pathname + search,
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: apiKey && `Bearer ${apiKey}` },
      body: bodyOf(judged),
      signal,
      headersTimeout: 0,
    })
    const text = String(await readAnswer(body, MEBIBYTE))
    if (statusCode >= 300) throw Object.assign(new Error('the judge refused'), { code: `HTTP_${statusCode}` })
    return Verdict.parse(JSON.parse(text)).score
  }
}
