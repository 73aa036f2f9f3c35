import { expect, test } from 'vitest'
import { commandsFor, scene } from '../routing/support.ts'
import { reports } from '../support/registry.ts'

test("a file's last word stands across batches, and it adds only what is new when it is sent again", async () => {
  const { registry, router, report, hop } = await scene()
  const { run } = commandsFor(registry, router)
  const row = (score) => ({ task_id: 't', delegate_id: 'a', skill: 'code', score })
  const send = async (rows) => {
    const { stdout } = await run(['observe', '-', '--json'], rows.map((one) => JSON.stringify(one)).join('\n'))
    return [JSON.parse(stdout).accepted, (await hop()).score]
  }
  const file = [row(1), row(1), ...reports('b', 1000, 1), row(0)]
  expect(await send(file)).toEqual([1002, 0])
  expect(await send([...file, row(1)])).toEqual([1, 1])
  await report({ score: 0.5 })
  expect(await send([...file, row(1)])).toEqual([0, 0.5])
})
