import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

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
    const layers = local.map((name) => relative(src, join(src, dirname(path), name)).split(sep)[0])
    return { path, layer: path.split(sep)[0], text, specifiers, layers }
  })

const offenders = (wrong) => files.filter(wrong).map(({ path }) => path)

test('imports point up the list of layers', () => {
  expect(offenders(({ layer }) => !LAYERS.includes(layer))).toEqual([])
  expect(
    offenders(({ layer, layers }) => layers.some((other) => LAYERS.indexOf(other) > LAYERS.indexOf(layer))),
  ).toEqual([])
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
