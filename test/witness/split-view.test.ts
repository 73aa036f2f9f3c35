// The commands, against a registry that shows two histories.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { commandFor } from '../audit/support.ts'
import { runRelay } from '../relay/support.ts'
import { cliPath } from '../support/cli.ts'
import { claim, scratchFolder, startRegistry } from '../support/registry.ts'
import { cosignOnce, forkOf, runWitness } from './support.ts'

const failure = (cause) => ({ code: 1, stderr: expect.stringMatching(cause) })

async function witnessCommand(logKey, data) {
  const args = ['witness', '--log-key', logKey.trim(), '--data', data, '--port', '0', '--json']
  const child = spawn(process.execPath, [cliPath(), ...args])
  const exited = once(child, 'exit')
  const kill = () => child.kill('SIGKILL') && exited
  onTestFinished(kill)
  return { ...JSON.parse((await once(child.stdout, 'data'))[0]), kill }
}

test('only one of two histories is cosigned, and an audit that requires the witness fails the other', async () => {
  const registry = await startRegistry()
  const [folder, logKey] = [scratchFolder(), await registry.admin.logKey()]
  await registry.delegate('agent')
  const lab = await registry.issuer('lab')
  const first = await witnessCommand(logKey, join(folder, 'witness'))
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:/)
  await cosignOnce(registry, first)
  const shared = await registry.size()
  const fork = await forkOf(registry)
  const shown = await lab.attest(claim('agent', 0.5))
  const hidden = await fork.as(lab.apiKey).attest(claim('agent', 0.9))
  await cosignOnce(registry, first)

  await first.kill()
  const witness = await witnessCommand(logKey, join(folder, 'witness'))
  await expect(cosignOnce(fork, witness)).rejects.toThrow(/forked or rolled back/)
  await fork.delegate('longer')
  await expect(cosignOnce(fork, witness)).rejects.toThrow(/forked or rolled back/)

  const required = ['--witness', witness.key, '--witness-wait', '0']
  const [honest, forked] = [commandFor(registry), commandFor(fork)]
  const policy = join(folder, 'policy')
  writeFileSync(policy, `log ${logKey}witness w ${witness.key} ${witness.url}\nquorum w\n`)
  const [dir, proof] = [join(folder, 'export'), join(folder, 'proof')]
  const unwitnessed = new RegExp(
    `cosigned entries 0 to ${shared - 1} as of .*, but not entries ${shared} to ${(await fork.size()) - 1}`,
  )

  expect((await honest.json(['audit', ...required])).witnessing).toMatchObject({
    met: true,
    witnessed_size: shared + 1,
  })
  expect(await forked.run(['audit', ...required])).toMatchObject(failure(unwitnessed))
  expect(await forked.run(['audit', '--witness-policy', policy])).toMatchObject(failure(/fork: "w" cosigned/))
  await forked.json(['export', dir])
  expect(await forked.run(['audit', '--dir', dir, ...required])).toMatchObject(failure(unwitnessed))
  const refused = await forked.run(['verify', hidden.jws, ...required])
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining('NOT valid (NOT_WITNESSED)') })
  await honest.json(['verify', shown.jws, '--save-proof', proof, ...required])
  const verdict = await honest.json(['verify', shown.jws, '--proof', proof, '--log-key', logKey, ...required])
  expect(verdict.checks.at(-1)).toEqual({ check: 'witnesses', result: 'passed' })
  expect(verdict.cannot_know.join()).not.toContain('same log')
})

test('on a busy registry, audits, exports and verdicts wait for the quorum', async () => {
  const registry = await startRegistry()
  const logKey = await registry.admin.logKey()
  const [a, b, down] = await Promise.all(['a', 'b', 'down'].map((name) => runWitness([logKey], { name })))
  await down.close()
  await registry.delegate('agent')
  const router = await registry.enrol('router', 'router')
  await runRelay(registry, { witnesses: [a, b, down].map(({ url, key }) => ({ url, key })) })
  let isBusy = true
  const writing = (async () => {
    for (let n = 0; isBusy; n++)
      await new Promise((next) => setTimeout(next, 20)).then(() => registry.delegate(`d${n}`))
  })()
  const [cli, dir] = [commandFor(registry), join(scratchFolder(), 'export')]
  const required = [...[a, b, down].flatMap(({ key }) => ['--witness', key]), '--quorum', '2']
  try {
    const { receipt } = await router.decide({ skill: 'code' })
    expect((await cli.run(['verify', receipt, ...required])).stdout).toMatch(/is valid.*down has no cosignature/s)
    const live = await cli.json(['audit', ...required])
    expect(live.witnessing.witnessed_size).toBe(live.log_size)
    const { log_size } = await cli.json(['export', dir, ...required])
    const { stdout } = await cli.run(['audit', '--dir', dir, ...required])
    expect(stdout).toContain(`a quorum cosigned entries 0 to ${log_size - 1} as of`)
  } finally {
    isBusy = false
    await writing
  }
})

test('a live audit refuses a view that was last witnessed over an hour ago', async () => {
  const registry = await startRegistry()
  const witness = await runWitness([await registry.admin.logKey()], { clock: () => Date.now() - 2 * 3_600_000 })
  await cosignOnce(registry, witness)
  const audit = (...more) =>
    commandFor(registry).run(['audit', '--witness', witness.key, '--witness-wait', '0', ...more])
  expect(await audit()).toMatchObject(failure(/too long ago/))
  expect(await audit('--witness-max-age', '86400')).toMatchObject({ code: 0 })
})
