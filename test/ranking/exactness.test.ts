import { readdirSync, readFileSync } from 'node:fs'
import { expect, it } from 'vitest'

const EXACT = ['abs', 'ceil', 'floor', 'imul', 'LN2', 'max', 'min', 'round', 'sqrt', 'clz32', 'trunc']

it('uses no arithmetic or ordering that runtimes may do differently', () => {
  const folder = new URL('../../src/trust/', import.meta.url)
  const code = readdirSync(folder)
    .map((name) => readFileSync(new URL(name, folder), 'utf8'))
    .join('\n')
  const used = [...code.matchAll(/Math\.(\w+)/g)].map(([, name]) => name)
  expect(used.filter((name) => !EXACT.includes(name))).toEqual([])
  expect(code).not.toMatch(/\S \*\* \S|localeCompare|Date\.now/)
})
