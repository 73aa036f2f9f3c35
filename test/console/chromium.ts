// Real Chromium, found on the PATH, with every tab watched for errors and for requests to anywhere else.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import axe from 'axe-core'
import { chromium } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest'

// The headless shell comes first: it opens no window for each tab, which halves the time of these tests.
const executablePath = ['chromium-headless-shell', 'chromium', 'chromium-browser']
  .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync)

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`)

export const PHONE = { viewport: { width: 390, height: 844 }, colorScheme: 'dark' }

async function openTab(browser, url, options) {
  const context = await browser.newContext({ baseURL: url, viewport: { width: 1280, height: 800 }, ...options })
  onTestFinished(() => context.close())
  const page = await context.newPage()
  page.setDefaultTimeout(20_000)
  const errors = []
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && errors.push(message.text()))
  page.on('pageerror', (error) => errors.push(error.message))
  page.on('dialog', (dialog) => errors.push(`a script ran: ${dialog.message()}`) && dialog.dismiss())
  page.on('request', (request) => request.url().startsWith(`${url}/`) || errors.push(`fetched ${request.url()}`))

  const ready = (heading) =>
    page.waitForFunction(
      (text) => document.querySelector('h1')?.textContent.includes(text) && !document.querySelector('[aria-busy=true]'),
      heading ?? '',
    )
  const press = (name) => page.getByRole('button', { name, exact: true }).click()
  return {
    page,
    errors,
    ready,
    press,
    text: (selector = 'main') => page.locator(selector).innerText(),
    texts: (selector) => page.locator(selector).allInnerTexts(),
    async visit(path) {
      await page.goto(path)
      await ready()
    },
    /** Quicker than `visit`, since the console is not loaded again. It goes by way of another page, to load this one afresh. */
    async go(path) {
      await page.evaluate(async (wanted) => {
        for (const href of ['/console/nowhere', wanted]) {
          history.pushState(null, '', href)
          dispatchEvent(new PopStateEvent('popstate'))
          await new Promise((rendered) => setTimeout(rendered))
        }
      }, path)
      await ready()
    },
    async follow(name, heading) {
      await page.getByRole('link', { name, exact: true }).first().click()
      await ready(heading)
    },
    async fill(values, within = 'main') {
      for (const [name, value] of Object.entries(values)) {
        await page.locator(within).getByLabel(name, { exact: true }).fill(value)
      }
    },
    async signIn(apiKey, path = '/console/sign-in') {
      await page.goto(path)
      await page.getByLabel('API key').fill(apiKey)
      await page.keyboard.press('Enter')
      await page.getByRole('button', { name: 'Sign out' }).waitFor()
      await ready()
    },
    /** No serious finding by axe, nothing wider than the screen, and no error so far. */
    async expectSound() {
      if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source)
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'], preload: false }))
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
      const findings = serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)
      const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)
      expect({ findings, overflow, errors }, page.url()).toEqual({ findings: [], overflow: 0, errors: [] })
    },
  }
}

/** A suite that shares one browser. Without Chromium it says that it is skipped, except in CI, where it fails. */
export function describeInChromium(name, suite) {
  describe(name, { timeout: 180_000 }, (it) => {
    if (!executablePath && !process.env.CI) {
      it('needs Chromium', ({ skip }) => skip('chromium is not on the PATH'))
      return
    }
    const running = {}
    beforeAll(async () => {
      if (!executablePath) throw new Error('CI needs chromium on the PATH')
      running.browser = await chromium.launch({ executablePath, args: [...QUIET, '--no-first-run'] })
    })
    afterAll(() => running.browser?.close())
    suite((url, options) => openTab(running.browser, url, options))
  })
}
