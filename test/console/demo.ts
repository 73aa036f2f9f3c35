// `vouchlog demo --serve`, as it is shipped, shared by a file's tests.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { tmpdir } from 'node:os'
import { afterAll, beforeAll } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { cliPath } from '../support/cli.ts'

export function demoForSuite() {
  const demo = {}
  beforeAll(async () => {
    const args = [cliPath(), 'demo', '--serve', '--json', '--port', '0']
    demo.child = spawn(process.execPath, args, { env: { TMPDIR: tmpdir() }, stdio: ['ignore', 'pipe', 'inherit'] })
    Object.assign(demo, JSON.parse(await once(demo.child.stdout, 'data')))
    demo.client = createClient({ url: demo.url, apiKey: demo.api_key })
  })
  afterAll(() => demo.child?.kill('SIGINT') && once(demo.child, 'exit'))
  return demo
}
