import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Entry, Result } from '../../src/protocol/stored/entries.ts'
import { follow } from '../guides/follow.ts'

test('the commands of docs/auditing.md run, and show what it says', async () => {
  const { stdout } = await follow('../auditing')
  const shown = [
    /The audit passed/,
    /valid, as far as can be known offline/,
    /No fallback ran/,
    /voided 3 attestations/,
    /Added 1 entry;/,
  ]
  for (const line of shown) expect(stdout).toMatch(line)
}, 180_000)

test('docs/log-format.md names every member of every kind of entry', () => {
  const page = readFileSync(new URL('../../docs/log-format.md', import.meta.url), 'utf8')
  const sections = page.split(/^#+ /m)
  const common = ['Entries', 'Shared parts']
    .map((title) => sections.find((section) => section.startsWith(title)))
    .join()
  for (const { shape } of Entry.options) {
    const text = common + sections.find((section) => section.startsWith(`\`${shape.kind.value}\``))
    const unnamed = Object.keys({ ...shape, ...Result.shape }).filter(
      (name) => !new RegExp(`\`${name}\\??\``).test(text),
    )
    expect(unnamed, shape.kind.value).toEqual([])
  }
})
