// Runs the examples of docs/rotation.md, in order, beside a registry with a keys folder.
import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { cliPath, commandLine } from '../support/cli.ts'
import { populate, REFUSED } from './support.ts'

test('the page on rotation works as written', async () => {
  const cli = commandLine()
  const { router } = await populate(await cli.serve())
  const page = readFileSync(new URL('../../docs/rotation.md', import.meta.url), 'utf8')
  const blocks = [...page.matchAll(/^```sh\n(.*?)^```$/gms)].map(([, code]) => code)
  const script = `vouchlog() { "${process.execPath}" "${cliPath()}" "$@"; }\n${blocks.join('')}`
  const env = { PATH: process.env.PATH, VOUCHLOG_HOME: cli.home }
  const { stdout } = await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], { cwd: cli.home, env })
  expect(stdout.match(/has moved to a new secret/g)).toHaveLength(2)
  expect(stdout).toMatch(/^lab +issuer +active +\d{4}-/m)
  expect(stdout).toContain('The audit passed')
  await expect(router.whoami()).rejects.toMatchObject(REFUSED)
})
