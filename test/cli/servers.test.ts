// What the commands that listen, or read a YAML file, have in common.
import { expect, it } from 'vitest'
import { session, terminal } from './support.ts'

it.each(['serve', 'demo', 'proxy --demo', 'gateway code', 'witness --log-key none'])(
  '%s refuses what is not a port',
  async (command) => {
    for (const port of ['65536', '80.5'])
      expect(await terminal().refusal(`${command} --port ${port}`)).toMatch(/whole number from 0 to 65535/)
  },
)

it('says what to do when a port is taken', async () => {
  const { url, refusal, delegate } = await session()
  await delegate('d')
  for (const command of ['serve', 'gateway code', 'proxy --demo'])
    expect(await refusal(`${command} --port ${new URL(url()).port}`)).toMatch(/EADDRINUSE.*choose another --port/)
})

it('reads a YAML file whose every line is indented', async () => {
  const { write, refusal } = terminal()
  write('relay.yaml', '  lease_seconds: 5\n  webhooks: []\n')
  expect(await refusal('relay --config relay.yaml')).toMatch(/relay\.yaml: the file gives the relay no work/)
})

it("takes a witnesses' wait with or without a unit", async () => {
  const { refusal } = await session()
  for (const wait of ['90', '90s', '2m'])
    expect(await refusal(`audit --witness-wait ${wait}`)).toMatch(/name the witnesses to require/)
})

it("refuses a registry's address that holds a password, and does not repeat it", async () => {
  const { url, refusal } = await session()
  const said = await refusal('skills', { env: { VOUCHLOG_URL: url().replace('//', '//:hunter2@') } })
  expect(said).toMatch(/no user name or password/)
  expect(said).not.toContain('hunter2')
})
