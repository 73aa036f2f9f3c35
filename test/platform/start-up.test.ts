import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { cliPath } from '../support/cli.ts'

function packagesLoadedBy(path) {
  const names = [...readFileSync(path, 'utf8').matchAll(/\b(?:from|import)\s*"([\w@./:-]+)"/g)].map(([, name]) => name)
  return names.flatMap((name) => (name.startsWith('.') ? packagesLoadedBy(join(path, '..', name)) : name))
}

// zod alone takes 60 ms to load, and --help must stay under 150.
it('the command loads no package but commander before it knows what to run', () => {
  const packages = packagesLoadedBy(cliPath()).filter((name) => !name.startsWith('node:'))
  expect([...new Set(packages)]).toEqual(['commander'])
})
