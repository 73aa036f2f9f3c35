// What comes from outside the registry, or ends with time: mirrored evidence, the relay, and keys.
import { expect, test } from 'vitest'
import { didKeyToJwk } from '../../src/credentials/keys.ts'
import { rotateSecret } from '../../src/hosts/node/rotate-secret.ts'
import { Logger } from '../../src/http/logger.ts'
import { readRelayConfig } from '../../src/relay/config.ts'
import { startRelay } from '../../src/relay/relay.ts'
import { claim, manualClock, startRegistry } from '../support/registry.ts'
import { describeInChromium } from './chromium.ts'

describeInChromium('following and keys in the console', (open) => {
  test('credits a mirrored revocation to its source, and says when no relay runs', async () => {
    const [source, ours] = [await startRegistry({ public: true }), await startRegistry()]
    const lab = await source.issuer('lab')
    await ours.issuer('lab', { public_jwk: didKeyToJwk(lab.did) })
    for (const registry of [source, ours]) await registry.delegate('a')
    const log_key = await source.admin.logKey()
    const [origin] = log_key.split('+')
    async function mirror(id, status) {
      const file = JSON.stringify({ follow: [{ url: source.url(), log_key, issuers: { lab: 'lab' } }] })
      // The job for status lists would race this one to log the revocation.
      const config = readRelayConfig(file, {})
      const jobs = config.jobs.filter(({ name }) => name.startsWith('follow'))
      const relay = await startRelay({ ...config, jobs }, ours.admin, new Logger('off', () => true))
      await expect.poll(() => ours.admin.getAttestation({ id }), { timeout: 20_000 }).toMatchObject({ status })
      await relay.close()
    }
    const tab = await open(ours.url())
    await tab.signIn(ours.admin.apiKey, '/console/log?view=following')
    expect(await tab.text()).toMatch(/No registry is followed.*No relay has run here/s)

    const { id, jws } = await lab.attest(claim('a', 0.9))
    const page = `/console/attestations/${encodeURIComponent(id)}`
    await mirror(id, 'counts')
    await tab.go(page)
    await tab.press('Revoke')
    await tab.page.getByText(`${origin}, from which it was mirrored, is not told`).waitFor()
    await tab.press('Cancel')

    await lab.revoke({ id, reason: 'a bad run' })
    await mirror(id, 'revoked')
    await tab.go(page)
    await tab.page.getByText(`Copied from the registry ${origin}`).waitFor()
    const { revocation } = await ours.admin.verify({ jws })
    expect(await tab.text()).toContain(`It was revoked at ${revocation.at} by the registry ${origin}.`)
    await tab.go(`/console/log/${revocation.log_index}`)
    expect(await tab.text('h1 + .about')).toContain('an attestation by lab was revoked')
    expect(await tab.text('.lede')).toBe(`The registry ${origin} revoked an attestation by lab.`)

    await tab.go('/console/log?view=following')
    expect(await tab.text('.notice.bad')).toBe('No relay is running, so revocations do not arrive.')
    expect(new Set(await tab.texts('tbody .pill'))).toEqual(new Set(['Stopped']))
    await tab.expectSound()
  })

  test("gives an API key an end, marks it once that has passed, and warns of a log key's leak", async () => {
    const clock = manualClock('2026-03-01T10:00:00Z')
    const registry = await startRegistry({ clock })
    const tab = await open(registry.url())
    await tab.signIn(registry.admin.apiKey, '/console/admin')
    await tab.press('Enrol a party')
    await tab.page.locator('dialog').getByLabel('Role').selectOption('reader')
    await tab.fill({ Id: 'partner', 'Days that its API key lasts': '2' }, 'dialog')
    await tab.page.getByText('it may read rankings, attestations and their proofs').waitFor()
    await tab.press('Confirm')
    await tab.page.getByText('It is valid until 3 Mar 2026, 10:00 UTC.').waitFor()
    await tab.page.clock.setFixedTime(clock())
    await tab.visit('/console/parties')
    expect(await tab.text('tr:has-text("partner")')).not.toContain('expired')
    clock.advance(3 * 86_400_000)
    await tab.page.clock.setFixedTime(clock())
    await tab.signIn(registry.admin.apiKey, '/console/parties')
    expect(await tab.text('tr:has-text("partner")')).toMatch(/Reader\s+Active\s*API key expired/)

    const leaked = await registry.admin.logKey()
    const terms = { leaked_since: clock.iso(-1000) }
    const { admin_key } = await rotateSecret(registry.admin, { keys: registry.settings.keys, terms })
    await tab.signIn(admin_key, '/console/log/1')
    await tab.fill({ "The log's key": leaked })
    await tab.press('Check the proof')
    expect(await tab.text('.notice.warn')).toContain('retired after a leak')
  })
})
