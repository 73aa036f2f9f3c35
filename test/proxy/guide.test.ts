// The guide's commands, through the built command. Only the ports differ.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { readConfig } from '../../src/proxy/config.ts'
import { cliPath, commandLine } from '../support/cli.ts'
import { projectWithPackage } from '../support/installed.ts'

function blocksOf(page, language) {
  const text = readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8')
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)\n\`\`\`$`, 'gms'))].map(([, code]) => code)
}

test('five commands take a newcomer to a scored and audited call', async () => {
  const [serve, proxy, ...rest] = blocksOf('guides/proxy', 'sh')
  expect([serve, rest.length]).toEqual(['vouchlog serve', 3])
  const cli = commandLine()
  const { admin } = await cli.serve()
  const cwd = projectWithPackage()
  const env = { PATH: [join(cwd, 'node_modules/.bin'), process.env.PATH].join(delimiter), VOUCHLOG_HOME: cli.home }
  const child = spawn(process.execPath, [cliPath(), ...proxy.split(' ').slice(1), '--port', '0'], { cwd, env })
  onTestFinished(() => child.kill('SIGKILL'))
  const [url] = /http:\S+/.exec(await once(child.stdout, 'data'))

  const script = rest.join('\n').replaceAll('http://127.0.0.1:8789', url)
  const { stdout } = await promisify(execFile)('bash', ['-euc', script], { cwd, env })
  expect(stdout).toContain('"content":"The meeting has moved')
  expect(stdout).toContain(/x-vouchlog-decision: .*/.exec(blocksOf('guides/proxy', 'text')[0])[0])
  const [, delegate_id] = /x-vouchlog-delegate: (\S+)/.exec(stdout)
  expect((await admin.lineage({ id: 'first-call' })).hops).toMatchObject([{ delegate_id, score: 0.9 }])
  expect(JSON.stringify(await admin.history())).not.toContain('meeting')
  child.kill()
  expect(await once(child, 'exit')).toEqual([0, null])
})

test.each(['guides/proxy', 'proxy'])('the files in %s are valid', async (page) => {
  const [whole, ...parts] = blocksOf(page, 'yaml')
  const env = new Proxy({}, { get: () => 'a-key' })
  for (const part of [whole, ...parts]) {
    const text = part.startsWith('skills:') ? whole.split('skills:')[0] + part : part
    expect((await readConfig(text, env)).skills.size).toBeGreaterThan(0)
  }
})
