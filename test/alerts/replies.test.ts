import { expect, test } from 'vitest'
import { commandLine } from '../support/cli.ts'
import { claim } from '../support/registry.ts'
import { world } from './support.ts'

test('a reply is shown beside its attestation, changes no score, and can be erased', async () => {
  const { lab, fixer, router, admin, events } = await world()
  const { id } = await lab.attest(claim('fixer', 0.4))
  const [before] = (await router.rank({ skill: 'code' })).delegates
  const { log_index } = await fixer.fileReply({ id, text: 'no network' })
  before.lineage.attestations[0].replies = [log_index]
  expect((await router.rank({ skill: 'code' })).delegates).toEqual([before])
  expect((await router.getAttestation({ id })).replies).toMatchObject([{ log_index, by: 'fixer', text: 'no network' }])
  expect((await events({}, lab))[0].data.text).toBe('no network')
  await admin.erase({ index: log_index })
  expect((await router.listAttestations({})).attestations[0].replies).toMatchObject([{ text: null }])
  expect(JSON.stringify(await events())).not.toContain('no network')
})

test("only the delegate's owner may reply, and within limits", async () => {
  const { lab, router, enrol } = await world()
  const { id } = await lab.attest(claim('fixer', 0.4))
  for (const other of [lab, router]) await expect(other.fileReply({ id, text: 'x' })).rejects.toThrow(/same owner/)
  const owner = await enrol('acme-ops', 'router', { owner: 'acme' })
  await expect(owner.fileReply({ id, text: ' \n' })).rejects.toThrow(/empty/)
  await expect(owner.fileReply({ id, text: 'x'.repeat(4097) })).rejects.toThrow(/4,096/)
  for (const remaining of [4, 3, 2, 1, 0]) expect(await owner.fileReply({ id, text: 'x' })).toMatchObject({ remaining })
  await expect(owner.fileReply({ id, text: 'x' })).rejects.toThrow(/at most 5 replies/)
})

test('commands file a reply, and show it as text', async () => {
  const { lab, fixer, admin, url } = await world()
  const { id } = await lab.attest(claim('fixer', 0.4))
  const { run } = commandLine()
  const as = ({ apiKey }, ...args) => run(args, { env: { VOUCHLOG_URL: url(), VOUCHLOG_API_KEY: apiKey } })
  expect((await as(fixer, 'reply', id, '--text', 'no \x1b[2Jnetwork')).code).toBe(0)
  const commands = [
    'attestations',
    'rank code --why',
    'history fixer',
    'events',
    'events --follow --cursor 0.0 --limit 1',
  ]
  for (const { stdout, stderr } of await Promise.all(commands.map((command) => as(admin, ...command.split(' ')))))
    expect(stdout, stderr).toContain('no \\u001b[2Jnetwork')
  expect((await as(admin, 'alerts')).stdout).toBe('Nothing needs attention.\n')
})
