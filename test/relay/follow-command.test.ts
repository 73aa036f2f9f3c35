import { execFile } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { readRelayConfig } from '../../src/relay/config.ts'
import { commandFor } from '../audit/support.ts'
import { cliPath } from '../support/cli.ts'
import { claim, scratchFolder, startRegistry } from '../support/registry.ts'
import { statuses, twoRegistries } from './following.ts'

test('one command lists the issuers, and with --issuer enrols one and adds it to the file', async () => {
  const [source, home] = await Promise.all([startRegistry(), startRegistry()])
  const lab = await source.issuer('lab')
  await Promise.all([
    source.issuer('second'),
    source.delegate('gpt-5'),
    home.delegate('openai/gpt-5'),
    home.issuer('lab'),
  ])
  const { id } = await lab.attest(claim('gpt-5', 0.9))
  const env = { LAB_KEY: (await source.enrol('partner', 'reader')).apiKey }
  const cwd = scratchFolder()
  const follow = (...args) => commandFor(home).run(['follow', `${source.url()}/`, ...args], { env, cwd })
  const path = join(cwd, 'relay.yaml')
  writeFileSync(path, '# Ours\nlease_seconds: 5\n')

  expect((await follow('--api-key-env', 'LAB_KEY')).stdout).toMatch(new RegExp(`lab +active +${lab.did}`))
  const taken = await follow('--api-key-env', 'LAB_KEY', '--issuer', 'second', '--issuer', 'lab')
  expect(taken.stderr).toContain('--issuer lab=their-lab')
  await expect(home.admin.getPrincipal({ id: 'second' })).rejects.toThrow('no party')
  await follow('--api-key-env', 'LAB_KEY', '--issuer', 'lab=their-lab', '--alias', 'gpt-5=openai/gpt-5')
  const again = await follow('--issuer', 'lab', '--issuer', 'second', '--tier', 'issuer_attested', '--json')
  expect(JSON.parse(again.stdout).issuers).toMatchObject([
    { id: 'their-lab', enrolled: false },
    { id: 'second', enrolled: true, accreditation: { claim_types: ['issuer_attested'] } },
  ])

  const text = readFileSync(path, 'utf8')
  expect(text).toMatch(/^# Ours\nlease_seconds: 5\n/)
  expect(parse(text).follow).toEqual([
    {
      url: source.url(),
      log_key: (await source.admin.logKey()).trim(),
      api_key_env: 'LAB_KEY',
      issuers: { lab: 'their-lab', second: 'second' },
      aliases: { 'gpt-5': 'openai/gpt-5' },
    },
  ])
  await readRelayConfig(text, env).jobs[0].run({ registry: home.admin, signal: new AbortController().signal })
  expect(await statuses(home)).toEqual({ [id]: 'counts' })
  expect(await commandFor(home).run(['audit'])).toMatchObject({ code: 0 })
  expect((await commandFor(home).run(['follow'])).stdout).toMatch(/lab +their-lab +20\d\d-/)
})

test('each command that is offered mends its problem, and runs none of the names in it', async () => {
  const { source, home, lab, round, status } = await twoRegistries()
  const odd = `-it's $(echo odd)`
  await Promise.all([odd, 'bare', 'unskilled'].map((id) => source.delegate(id)))
  await source.delegate('reviewer', { skill: 'review' })
  await home.delegate('reviewer', { skill: 'review' })
  await home.delegate('unskilled', { skill: 'other' })
  await home.enrol('bare', 'delegate', { skills: ['code'] })
  await home.admin.amend({
    id: 'their-lab',
    accreditation: { claim_types: ['externally_benchmarked'], skills: ['code'] },
  })
  for (const id of [odd, odd, 'bare', 'unskilled']) await lab.attest(claim(id, 0.9))
  await lab.attest(claim('reviewer', 0.9, { skill: 'review', claim_type: 'issuer_attested' }))

  expect(await round()).toHaveLength(4)
  const { problems } = await status()
  expect(problems.map(({ reason, credentials }) => [reason, credentials])).toEqual([
    ['other_model', undefined],
    ['unknown_skill', 1],
    ['not_accredited', 1],
    ['unknown_delegate', 2],
  ])
  const script = ['set -e', 'vouchlog() { "$NODE" "$CLI" "$@"; }', ...problems.map(({ command }) => command)]
  const env = { NODE: process.execPath, CLI: cliPath(), VOUCHLOG_URL: home.url(), VOUCHLOG_API_KEY: home.admin.apiKey }
  await promisify(execFile)('/bin/sh', ['-c', script.join('\n')], { env })
  expect(await round()).toEqual([])
  expect(await statuses(home)).toEqual(await statuses(source))
})
