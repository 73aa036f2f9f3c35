import { expect, test } from 'vitest'
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'
import { expectAuditToPass, wholeLog } from './checks.ts'

/** A store that fails one chosen call, before it takes effect or after. */
function breakable() {
  const fault = { countdown: Number.POSITIVE_INFINITY, when: 'before', hit: undefined }
  const wrapStore = (store) =>
    new Proxy(store, {
      get(target, name) {
        if (typeof target[name] !== 'function') return target[name]
        return async (...args) => {
          if (name === 'close' || --fault.countdown !== 0) return target[name](...args)
          fault.hit = name
          if (fault.when === 'after') await target[name](...args)
          throw new Error(`${name} failed`)
        }
      },
    })
  return { fault, wrapStore }
}

const STEPS = 9

/** A day's work in small, with each step retried once. It returns what the log must have gained. */
async function work({ admin }, run, beforeStep) {
  let step = 0
  const attempt = (operation, input) => {
    beforeStep(step)
    const options = { idempotencyKey: `${run} ${step++}` }
    return admin[operation](input, options).catch((error) => {
      expect([error.status >= 500, error.retryable], error.message).toEqual([true, true])
      return admin[operation](input, options)
    })
  }
  const id = `delegate ${run}`
  await attempt('putCard', { delegate_id: id, model_version: 'v1', capabilities: [{ name: 'code' }] })
  const attestation = await attempt('attest', claim(id, 0.8, { issuer: 'i' }))
  const early = reports(id, 12, 1)
  await attempt('observe', { observations: early })
  await attempt('observe', { observations: [{ ...early[0], score: 0 }] })
  await attempt('decide', { skill: 'code' })
  const revocation = await attempt('revoke', { id: attestation.id, reason: 'a name' })
  await attempt('erase', { index: revocation.log_index })
  const { delegates } = await attempt('rank', { skill: 'code', delegates: [id], log_size: revocation.log_index })
  expect(delegates[0].lineage).toMatchObject({ attestations: [{ id: attestation.id }], observations: [{ count: 12 }] })
  expect((await attempt('delegateHistory', { id, kind: 'revocation' })).entries).toMatchObject([{ erased: true }])
  return ['enrolment', 'card', 'attestation', ...Array(13).fill('observation'), 'decision', 'revocation', 'erasure']
}

test.each(['before', 'after'])(
  'each storage call fails in turn, %s it takes effect',
  { timeout: 180_000 },
  async (when) => {
    const { fault, wrapStore } = breakable()
    const registry = await startRegistry({ wrapStore, snapshotEvery: 10, clock: manualClock(), onError: () => {} })
    await registry.issuer('i')
    const expected = (await wholeLog(registry.admin)).map(({ kind }) => kind)
    const failed = new Set()
    for (let broken = 0; broken < STEPS; broken++) {
      for (let call = 1; call === 1 || fault.hit; call++) {
        Object.assign(fault, { when, hit: undefined })
        const arm = (step) => Object.assign(fault, { countdown: step === broken ? call : Number.POSITIVE_INFINITY })
        expected.push(...(await work(registry, `${broken}.${call}`, arm)))
        failed.add(fault.hit)
      }
    }
    fault.countdown = Number.POSITIVE_INFINITY
    expect([...failed]).toEqual(
      expect.arrayContaining(['append', 'answers', 'lookUp', 'entriesAt', 'scan', 'latestSnapshot']),
    )

    const ranking = await registry.admin.rank({ skill: 'code', limit: 1000 })
    await registry.restart()
    expect((await wholeLog(registry.admin)).map(({ kind }) => kind)).toEqual(expected)
    expect((await registry.admin.rank({ skill: 'code', limit: 1000 })).delegates).toEqual(ranking.delegates)
    await expectAuditToPass(registry.url(), registry.admin.apiKey)
  },
)
