import { expect, test } from 'vitest'
import { claim, manualClock, reports, startRegistry } from '../support/registry.ts'
import { expectAuditToPass, wholeLog } from './checks.ts'

/** A store that fails one chosen call, before it takes effect or after. */
function breakable() {
  const fault = { method: undefined, countdown: 0, when: 'before' }
  const used = new Set()
  const wrapStore = (store) =>
    new Proxy(store, {
      get(target, name) {
        if (typeof target[name] !== 'function') return target[name]
        return async (...args) => {
          used.add(name)
          if (name !== fault.method || --fault.countdown !== 0) return target[name](...args)
          if (fault.when === 'after') await target[name](...args)
          throw new Error(`${name} failed`)
        }
      },
    })
  return { fault, used, wrapStore }
}

/** A day's work in small, with each step retried once. It returns what the log must have gained. */
async function work({ admin }, run) {
  let step = 0
  const attempt = (operation, input) => {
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
    const { fault, used, wrapStore } = breakable()
    const registry = await startRegistry({ wrapStore, snapshotEvery: 10, clock: manualClock(), onError: () => {} })
    await registry.issuer('i')
    const expected = (await wholeLog(registry.admin)).map(({ kind }) => kind)
    expected.push(...(await work(registry, 'unbroken')))
    expect([...used]).toEqual(expect.arrayContaining(['append', 'lookUp', 'entriesAt', 'scan', 'saveSnapshotPart']))
    for (const method of used) {
      // Until a run makes fewer calls of this method than the one that was to fail.
      for (let call = 1; call === 1 || fault.countdown <= 0; call++) {
        Object.assign(fault, { method, countdown: call, when })
        expected.push(...(await work(registry, `${method} ${call}`)))
      }
    }
    fault.method = undefined

    const ranking = await registry.admin.rank({ skill: 'code', limit: 1000 })
    await registry.restart()
    expect((await wholeLog(registry.admin)).map(({ kind }) => kind)).toEqual(expected)
    expect((await registry.admin.rank({ skill: 'code', limit: 1000 })).delegates).toEqual(ranking.delegates)
    await expectAuditToPass(registry.url(), registry.admin.apiKey)
  },
)
