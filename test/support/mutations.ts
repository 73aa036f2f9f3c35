// Good input, damaged. `RUNS=5000 npx vitest run fuzz` tries more cases than a test names.
import fc from 'fast-check'

export const nested = (depth, open = '[', close = ']') => `${open.repeat(depth)}1${close.repeat(depth)}`

/** As JSON text, so that they can hold what JSON.stringify would not write. */
export const HOSTILE = [
  ...[null, true, 0, -1, 0.5, 1e308, 2 ** 53, '', ' ', [], {}, [null], [[]], [{}]],
  ...['a\u0000b', '\ud800', '\u202e\u0301😀', '__proto__', 'constructor', '..', '%', "'; drop table entries; --"],
  ...[
    '0000-01-01T00:00:00+23:59',
    '9999-12-31T23:59:59-23:59',
    '1.1.999999999999999',
    'x'.repeat(300),
    'x'.repeat(70_000),
  ],
  Array(2000).fill('a'),
]
  .map((value) => JSON.stringify(value))
  .concat('1e999', '-0', '{"__proto__":{"x":1},"toString":1}', nested(50), nested(5000, '{"a":', '}'))

/** Counts the values as it writes them, and puts `edits.get(count)` in place of one. An empty edit removes it. */
function written(value, edits, counter) {
  const edit = edits.get(counter.next++)
  if (edit !== undefined) return edit
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? ''
  const parts = Object.entries(value).flatMap(([name, member]) => {
    const text = written(member, edits, counter)
    return text === '' ? [] : Array.isArray(value) ? text : `${JSON.stringify(name)}:${text}`
  })
  return Array.isArray(value) ? `[${parts}]` : `{${parts}}`
}

/** Functions that write a value as JSON, with one or two of its parts replaced or removed. */
const jsonEdits = fc
  .array(fc.tuple(fc.noBias(fc.nat(100_000)), fc.noBias(fc.constantFrom('', '', nested(20_000), ...HOSTILE))), {
    minLength: 1,
    maxLength: 2,
  })
  .map((edits) => (value) => {
    const all = { next: 0 }
    written(value, new Map(), all)
    return written(value, new Map(edits.map(([at, text]) => [at % all.next, text])), { next: 0 })
  })

const insertions = fc.oneof(
  fc.uint8Array({ maxLength: 3 }),
  fc.constantFrom(...'\n\r"\\[{}],:&* ', '\n\n', 'ÿ'.repeat(10)).map((text) => Buffer.from(text, 'latin1')),
)

/** Functions that replace a few stretches of bytes, and sometimes cut off the rest. */
export const byteEdits = fc
  .array(fc.tuple(fc.noBias(fc.nat(100_000)), fc.constantFrom(0, 1, 1, 1, 2, 8, Infinity), insertions), {
    minLength: 1,
    maxLength: 3,
  })
  .map(
    (edits) => (bytes) =>
      edits.reduce((now, [place, cut, put]) => {
        const at = place % (now.length + 1)
        return Buffer.concat([now.subarray(0, at), put, now.subarray(at + cut)])
      }, Buffer.from(bytes)),
  )

/** Either kind, for a value that is sent as JSON. */
export const edits = fc.oneof(
  { arbitrary: jsonEdits, weight: 3 },
  { arbitrary: byteEdits.map((edit) => (value) => edit(JSON.stringify(value))), weight: 1 },
)

/** Takes `fc.asyncProperty`'s arguments after the number of cases. */
export const forAll = (runs, ...property) =>
  fc.assert(fc.asyncProperty(...property), { seed: 1, numRuns: Number(process.env.RUNS ?? runs), endOnFailure: true })
