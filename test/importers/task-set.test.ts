import { expect, test } from 'vitest'
import { TaskSet } from '../../src/importers/values/task-set.ts'
import { TASK_RESULT_LIMITS } from '../../src/protocol/stored/task-results.ts'

test('past the limit, a digest still tells sets apart, whatever their order', () => {
  const ids = Array.from({ length: TASK_RESULT_LIMITS.tasks + 2 }, (_, at) => `t${at}`)
  const [whole, reversed, smaller] = [ids, ids.toReversed(), ids.slice(1)].map((names) => {
    const set = new TaskSet()
    for (const name of names) set.add(name)
    return set.digest()
  })
  expect(whole).toMatch(/^[\w-]{43}$/)
  expect(reversed).toBe(whole)
  expect(smaller).not.toBe(whole)
})
