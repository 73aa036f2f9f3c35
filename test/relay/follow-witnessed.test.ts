// A follower that requires witnesses of its source.
import { expect, test, vi } from 'vitest'
import { claim } from '../support/registry.ts'
import { cosignOnce, forkOf, runWitness } from '../witness/support.ts'
import { proxyFor, skipWaits, statuses, twoRegistries } from './following.ts'

async function witnessed() {
  const s = await twoRegistries()
  const [one, two] = [await runWitness([s.item.log_key]), await runWitness([s.item.log_key])]
  return { ...s, one, two, witnesses: [one.key, two.key] }
}

test('nothing is mirrored until the quorum has cosigned it, within the last hour', async () => {
  const { source, home, lab, round, one, witnesses } = await witnessed()
  const { id } = await lab.attest(claim('a', 0.9))
  await cosignOnce(source, one)
  skipWaits()
  await expect(round({ witnesses })).rejects.toMatchObject({ code: 'NOT_WITNESSED' })
  expect(await statuses(home)).toEqual({})
  await round({ witnesses, quorum: 1 })
  expect(await statuses(home)).toEqual({ [id]: 'counts' })

  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_700_000)
  await expect(round({ witnesses, quorum: 1 })).rejects.toMatchObject({ code: 'NOT_WITNESSED' })
})

test('it waits for witnesses that are behind, and takes their word on a later checkpoint', async () => {
  const { source, home, lab, round, one, two, witnesses } = await witnessed()
  const { id } = await lab.attest(claim('a', 0.9))
  const proxy = await proxyFor(source)
  const asked = new Promise((resolve) => {
    proxy.change = (path, text) => {
      if (path === '/log/cosigned') resolve(path)
      return text
    }
  })
  const mirroring = round({ url: proxy.url, witnesses })
  await asked
  await source.delegate('b')
  await cosignOnce(source, one, two)
  await mirroring
  expect(await statuses(home)).toEqual({ [id]: 'counts' })
})

test('a history that the witnesses were not shown is not mirrored', async () => {
  const { source, home, lab, round, one } = await witnessed()
  await cosignOnce(source, one)
  const fork = await forkOf(source)
  await lab.attest(claim('a', 0.1))
  await cosignOnce(source, one)
  await fork.as(lab.apiKey).attest(claim('a', 0.9))
  skipWaits()
  await expect(round({ url: fork.url(), witnesses: [one.key] })).rejects.toMatchObject({ code: 'NOT_WITNESSED' })
  expect(await statuses(home)).toEqual({})
})

test('a quorum needs witnesses that can meet it', async () => {
  const { round, witnesses } = await witnessed()
  expect(() => round({ quorum: 1 })).toThrow(/^follow\[0\]\.witnesses: name from 1/)
  expect(() => round({ witnesses, quorum: 3 })).toThrow(/from 1 to 2/)
})
