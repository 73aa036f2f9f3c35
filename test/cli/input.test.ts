import { spawn } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { expect, it, onTestFinished } from 'vitest'
import { cliPath } from '../support/cli.ts'
import { scratchFolder } from '../support/registry.ts'

it('stops at Ctrl-C while it reads a second pipe, and leaves no copy of either', async () => {
  const TMPDIR = scratchFolder()
  const args = ['verify', `eyJ.${'a'.repeat(20)}.a`, '--log-key', '/dev/null', '--proof', '-']
  const child = spawn(process.execPath, [cliPath(), ...args], { env: { ...process.env, TMPDIR } })
  onTestFinished(() => child.kill('SIGKILL'))
  const copies = () => readdirSync(TMPDIR, { recursive: true }).filter((path) => path.endsWith('input'))
  await expect.poll(copies, { timeout: 30_000 }).toHaveLength(2)
  child.kill('SIGINT')
  await expect.poll(() => child.exitCode, { timeout: 20_000 }).toBe(130)
  expect(readdirSync(TMPDIR)).toEqual([])
})
