import { expect, it } from 'vitest'
import { ContractViolation, compose, notify, recover } from '../../src/contracts/index.ts'
import { LdpError } from '../../src/protocol/errors.ts'
import { ldp } from './documents.ts'

const error = (category, code = 'X') => new LdpError({ code, category, message: 'failed' })
const violated = (...codes) => new ContractViolation({ checks: [], violations: codes.map((code) => ({ code })) })
const handling = (failure_handling) => ldp({ failure_handling })
const course = (failure, contract, retries = 0, fallbacks = 1) => {
  const { notices, next } = recover(failure, contract, { retries, fallbacks })
  return [...notices.map(({ type }) => type), next].join(' ')
}
const timeout = error('transport', 'TIMEOUT')

it.each([
  [error('runtime'), 'retry', 'fall_back'],
  [error('session'), 'retry', 'fall_back'],
  [timeout, 'retry', 'fall_back'],
  [error('identity'), 'fall_back', 'fall_back'],
  [error('capability'), 'fall_back', 'fall_back'],
  [error('quality'), 'fall_back', 'fall_back'],
  [error('policy'), 'stop', 'stop'],
  [error('policy', 'SESSION_REJECTED'), 'fall_back', 'fall_back'],
  [error('security'), 'stop', 'stop'],
  [error('transport', 'ABORTED'), 'stop', 'stop'],
  [violated('budget_tokens_exceeded'), 'fall_back', 'fall_back'],
  [violated('output_invalid', 'invariant_broken'), 'stop', 'stop'],
  [violated('input_invalid'), 'stop', 'stop'],
  [violated('deadline_exceeded'), 'stop', 'stop'],
])('has a default for case %#', (failure, first, second) => {
  expect([0, 1].map((retries) => course(failure, undefined, retries))).toEqual([first, second])
})

it('stops when nobody is left', () => expect(course(error('quality'), undefined, 0, 0)).toBe('stop'))

it('retries, then escalates; at once when the deadline has gone', () => {
  const contract = handling({ on_timeout: { type: 'retry', max_retries: 2, escalate_to: 'on-call' } })
  expect([0, 1, 2].map((retries) => course(timeout, contract, retries))).toEqual(['retry', 'retry', 'escalate stop'])
  expect(course(violated('deadline_exceeded'), contract)).toBe('escalate stop')
})

it('cascades from the last contract of a chain to the first', () => {
  const chain = (...actions) => compose(actions.map((on_timeout) => handling({ on_timeout })))
  const contract = chain({ type: 'terminate', alert_channels: ['ops'] }, { type: 'retry' }, { type: 'log' })
  expect([0, 1].map((retries) => course(timeout, contract, retries))).toEqual(['log retry', 'log alert stop'])
  expect(course(timeout, chain({ type: 'retry' }, { type: 'terminate' }))).toBe('stop')
})

it('takes the strictest course, and every notice, when a task fails in two ways', () => {
  const contract = handling({
    on_invalid_output: { type: 'retry', alert_channels: ['qa'] },
    on_resource_exceeded: { type: 'terminate', alert_channels: ['ops'] },
  })
  expect(course(violated('output_invalid', 'memory_exceeded'), contract)).toBe('alert alert stop')
})

it('says which notices reached a hook', async () => {
  const paged = []
  const hooks = { alert: () => Promise.reject(new Error('down')), escalate: (to) => paged.push(to) }
  const notices = [{ type: 'log' }, { type: 'alert', channels: [] }, { type: 'escalate', to: 'on-call' }]
  const deliveries = await notify(notices, timeout, hooks)
  expect(deliveries.map(({ status }) => status)).toEqual(['not_checked', 'failed', 'delivered'])
  expect(paged).toEqual(['on-call'])
})
