import fc from 'fast-check'
import { test } from 'vitest'
import { manualClock } from '../support/registry.ts'
import { scene } from './support.ts'

const TASKS = ['t', 'u', 'v']
const attributes = (values) =>
  Object.entries(values).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: { stringValue: String(value) } },
  )
const ids = (pick) => ({ traceId: 'ab'.repeat(16), spanId: pick(['01', '02', '03', '04']).repeat(8) })
const otlp = (s, signal, body) =>
  s.raw('POST', `/otlp/v1/${signal}`, body, {
    authorization: `Bearer ${s.router.apiKey}`,
    'content-type': 'application/json',
  })

const ACTIONS = {
  wait: (s) => s.clock.advance(1000),
  decide: (s, pick) => s.router.decide({ skill: 'code', task_id: pick(TASKS) }),
  report(s, pick) {
    const task = pick(TASKS)
    return s.report(
      s.call(task, pick(['a', 'b', 'c']), {
        ...pick([{}, {}, { task_id: `${task}#attempt-2`, parent_task_id: pick([task, task, 'u', undefined]) }]),
        ...pick([{}, {}, { score: 0 }, { score: 0.6 }, { error: 'crashed' }, { error: { category: 'transport' } }]),
        ...pick([{}, { attempt: 2 }, { attempt: 3 }, { response_id: pick(['r', 's']) }]),
      }),
    )
  },
  score: (s, pick) =>
    s.router.score({ task_id: pick(TASKS), name: pick([undefined, 'x', 'y']), score: pick([0, 0.3, 1]) }),
  span(s, pick) {
    const said = { 'vouchlog.delegate_id': pick(['a', 'b']), 'vouchlog.task_id': pick([undefined, ...TASKS]) }
    const span = { ...ids(pick), attributes: attributes({ ...said, 'gen_ai.response.id': pick([undefined, 'r']) }) }
    return otlp(s, 'traces', { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] })
  },
  evaluate(s, pick) {
    const said = {
      'gen_ai.evaluation.name': pick(['x', 'z']),
      'gen_ai.evaluation.score.value': pick([0.1, 0.9]),
      ...pick([{}, { 'gen_ai.response.id': pick(['r', 's']) }, { 'vouchlog.task_id': pick(TASKS) }]),
    }
    const record = { ...ids(pick), eventName: 'gen_ai.evaluation.result', attributes: attributes(said) }
    return otlp(s, 'logs', { resourceLogs: [{ scopeLogs: [{ logRecords: [record] }] }] })
  },
  void: (s, pick) =>
    s.admin.voidObservations({
      id: 'router',
      since: s.clock.iso(-pick([1000, 3000])),
      until: s.clock.iso(-pick([0, 1000])),
    }),
}

const names = [...Object.keys(ACTIONS), 'report', 'report', 'score', 'wait']
const step = fc.tuple(fc.constantFrom(...names), fc.noShrink(fc.infiniteStream(fc.nat(999))))

test('any mixture of reports, scores, spans and voidings passes an audit', async () => {
  const passes = async (groups) => {
    const clock = manualClock()
    const s = { ...(await scene({ clock })), clock }
    for (const group of groups) {
      const acting = group.map(async ([name, choices]) =>
        ACTIONS[name](s, (options) => options[choices.next().value % options.length]),
      )
      for (const { value, reason } of await Promise.allSettled(acting)) {
        // A refusal is part of a history. A failure of the server is not.
        if (reason ? !(reason.status < 500) : value?.status >= 400) throw reason ?? new Error(value.body.message)
      }
    }
    await s.expectSound()
    await s.stop()
  }
  const groups = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { minLength: 30, maxLength: 40 })
  await fc.assert(fc.asyncProperty(groups, passes), {
    seed: 7,
    numRuns: Number(process.env.HISTORIES ?? 3),
    endOnFailure: true,
  })
}, 600_000)
