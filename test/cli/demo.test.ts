import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { expect, it, onTestFinished } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { cliPath } from '../support/cli.ts'
import { scratchFolder } from '../support/registry.ts'
import { terminal } from './support.ts'

it('tells its story with real figures, and leaves nothing behind', async () => {
  const TMPDIR = scratchFolder()
  const t = terminal({ TMPDIR })
  const text = await t.text('demo')
  expect(text).toMatch(/1 +miracle-fix +0\.990 +\| +crammer/)
  expect(text).toMatch(/1 +patchwright .* up 1[\s\S]*crammer .* down 2[\s\S]*Verified: all 5 entries/)
  expect(text).toMatch(/0\.\d\dx +chosen +steady-hand > .*patchwright/)
  expect([TMPDIR, t.home, t.cwd].flatMap((folder) => readdirSync(folder))).toEqual([])
})

it('serves weeks of history until it is stopped', async () => {
  const folder = scratchFolder()
  const child = spawn(process.execPath, [cliPath(), 'demo', '--serve', '--json'], {
    env: { TMPDIR: folder, VOUCHLOG_HOME: folder },
  })
  onTestFinished(() => child.kill('SIGKILL'))
  const { url, api_key } = JSON.parse(await once(child.stdout, 'data'))
  const client = createClient({ url, apiKey: api_key })
  expect((await client.listSkills()).skills).toHaveLength(4)
  const [revocation] = (await client.history({ kind: 'revocation' })).entries
  expect(Date.now() - Date.parse(revocation.at)).toBeGreaterThan(5 * 86_400_000)
  const { delegates } = await client.rank({ skill: 'code-repair' })
  expect(delegates.at(-1)).toMatchObject({ delegate_id: 'miracle-fix', flags: ['overclaims'] })
  const lineage = await fetch(`${url}/v1/tasks/release-fix/lineage`, {
    headers: { authorization: `Bearer ${api_key}` },
  })
  expect(await lineage.text()).toMatch(/fresh-eyes.*deadline_exceeded/)

  child.kill('SIGINT')
  expect(await once(child, 'exit')).toEqual([0, null])
  expect(readdirSync(folder)).toEqual([])
})
