import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { ROUTES } from '../src/protocol/routes/index.ts'
import { Entry } from '../src/protocol/stored/entries.ts'

const PURE = [
  'protocol',
  'credentials',
  'a2a',
  'log',
  'contracts',
  'state',
  'ranking',
  'simulation',
  'read-models',
  'audit',
]
const LAYERS = [
  'platform',
  ...PURE,
  'registry',
  'store',
  'http',
  'client',
  'console',
  'importers',
  'mcp',
  'config',
  'proxy',
  'relay',
  'hosts',
  'cli',
]

const src = fileURLToPath(new URL('../src', import.meta.url))
const files = readdirSync(src, { recursive: true })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => {
    const text = readFileSync(join(src, path), 'utf8')
    const specifiers = [...text.matchAll(/(?:from |import\()'([^']+)'/g)].map((match) => match[1])
    const local = specifiers.filter((name) => /^\..*\.tsx?$/.test(name))
    const imports = local.map((name) => relative(src, join(src, dirname(path), name)))
    const layers = imports.map((imported) => imported.split(sep)[0])
    return { path, layer: path.split(sep)[0], text, specifiers, imports, layers }
  })

const offenders = (wrong) => files.filter(wrong).map(({ path }) => path)

test('imports point up the list of layers', () => {
  expect(offenders(({ layer }) => !LAYERS.includes(layer))).toEqual([])
  expect(
    offenders(({ layer, layers }) => layers.some((other) => LAYERS.indexOf(other) > LAYERS.indexOf(layer))),
  ).toEqual([])
})

test('no file imports itself through others, even for a type', () => {
  const sealed = join('ranking', 'rule1')
  const importsOf = new Map(files.map(({ path, imports }) => [path, path.startsWith(sealed) ? [] : imports]))
  const circles: string[] = []
  const visited = new Set<string>()
  const visit = (path: string, importers: string[]): void => {
    if (importers.includes(path)) circles.push([...importers.slice(importers.indexOf(path)), path].join(' → '))
    if (visited.has(path)) return
    visited.add(path)
    for (const imported of importsOf.get(path) ?? []) visit(imported, [...importers, path])
  }
  for (const { path } of files) visit(path, [])
  expect(circles).toEqual([])
})

test('stored schemas import no schema of a request or a reply', () => {
  const stored = join('protocol', 'stored')
  const basics = ['values.ts', 'limits.ts', 'errors.ts'].map((name) => join('protocol', name))
  const isBasicOrStored = (path: string): boolean => path.startsWith(stored) || basics.includes(path)
  expect(offenders(({ path, imports }) => isBasicOrStored(path) && !imports.every(isBasicOrStored))).toEqual([])
})

/** The object schemas within `schema`, itself included. */
function objectsIn(schema: z.ZodType): unknown[] {
  const objects: unknown[] = []
  z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override: ({ zodSchema }) => zodSchema instanceof z.ZodObject && objects.push(zodSchema),
  })
  return objects
}

test("no request's schema is a stored one, or holds one", () => {
  const stored = new Set(objectsIn(Entry))
  const sharing = Object.entries(ROUTES).filter(([, { input }]) => objectsIn(input).some((part) => stored.has(part)))
  expect(sharing.map(([operation]) => operation)).toEqual([])
})

// Requests and entries share small values and limits, such as `Id`. Narrowing one would make old logs fail their audit.
test('the format of entries changes only on purpose', async () => {
  const format = JSON.stringify(z.toJSONSchema(Entry), null, 1)
  await expect(`${format}\n`).toMatchFileSnapshot('fixtures/entry-format.json')
})

test('the pure layers do no I/O and read no clock', () => {
  const impure = /Date\.now\(|new Date\(\)|performance\.now|Math\.random|\bfetch\(|\bprocess\.\w/
  expect(
    offenders(
      ({ layer, text, specifiers }) =>
        PURE.includes(layer) && (impure.test(text) || specifiers.some((name) => name.startsWith('node:'))),
    ),
  ).toEqual([])
})

test('the fold and the rule use no arithmetic that differs between runtimes', () => {
  const inexact = /Math\.(pow|exp|expm1|log\w*|a?(sin|cos|tan)h?|cbrt|hypot)\(|localeCompare/
  expect(offenders(({ layer, text }) => (layer === 'state' || layer === 'ranking') && inexact.test(text))).toEqual([])
})

test('the client needs no server code and nothing of Node', () => {
  const server = ['registry', 'store', 'http']
  expect(
    offenders(
      ({ layer, layers, specifiers }) =>
        layer === 'client' &&
        (layers.some((other) => server.includes(other)) || specifiers.some((name) => name.startsWith('node:'))),
    ),
  ).toEqual([])
})
