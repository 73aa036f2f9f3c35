import { readdirSync, readFileSync } from 'node:fs'
import { expect, it } from 'vitest'

const EXACT = ['abs', 'ceil', 'floor', 'imul', 'LN2', 'max', 'min', 'round', 'sqrt', 'clz32', 'trunc']

const RANKING = new URL('../../src/ranking/', import.meta.url)

it.each(['rule2', 'index', 'incremental', 'explain'])(
  '%s uses no arithmetic or ordering that runtimes may do differently',
  (folder) => {
    const code = readdirSync(new URL(folder, RANKING), { recursive: true })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => readFileSync(new URL(`${folder}/${name}`, RANKING), 'utf8'))
      .join('\n')
    const used = [...code.matchAll(/Math\.(\w+)/g)].map(([, name]) => name)
    expect(used).toContain('min')
    expect(used.filter((name) => !EXACT.includes(name))).toEqual([])
    expect(code).not.toMatch(/\S \*\* \S|localeCompare|Date\.now/)
  },
)
