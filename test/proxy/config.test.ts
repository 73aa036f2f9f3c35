import { expect, test } from 'vitest'
import { readConfig } from '../../src/proxy/config.ts'
import { findGaps } from '../../src/proxy/register.ts'
import { startRegistry } from '../support/registry.ts'

const file = (delegate = '', more = '') =>
  `delegates:\n  a:\n    base_url: https://a.example/v1\n    ${delegate}\n${more}`
const skill = (text) => file('', `skills:\n  s: { ${text} }`)

test.each([
  ['', /delegates is required/],
  ['delegates: {', /not YAML or JSON.*line 1/],
  [file('base_url: again'), /unique/],
  [file('modle: x'), /delegates\.a has no field "modle"/],
  [file('api_key_env: MISSING'), /MISSING is not set/],
  [file('api_key_env: sk-secret'), /not the key itself$/],
  [file('api_key: sk-secret'), /no field "api_key"/],
  [file().replace('a.example', 'me:sk-secret@a.example'), /base_url: .*no user name or password$/],
  [file().replace('/v1', '/v1/chat/completions'), /must end before the route/],
  [file('headers: { Content-Length: "5" }'), /headers\.Content-Length/],
  [file('usd_per_million: { input: 1 }'), /usd_per_million\.output is required/],
  [skill('delegates: [b]'), /"b" is not among/],
  [skill('strategy: cascade'), /needs a check/],
  [skill('budget_usd: 1'), /go with strategy: cascade/],
  [skill('strategy: cascade, judge: { url: "https://j.example", share: 0.1 }'), /every answer judged/],
  [skill('contract: { objective: 5 }'), /^skills\.s\.contract: /],
])('a bad file is refused with its cause: %#', async (text, message) => {
  const error = await readConfig(text, {}).catch((thrown) => thrown)
  expect(error.message).toMatch(message)
  expect(error.message).not.toContain('sk-secret')
})

test.each(['\r', '\r\n', '\n  '])('lines may be parted by %j', async (end) => {
  expect(await readConfig(end + skill('').replaceAll('\n', end), {})).toEqual(await readConfig(skill(''), {}))
})

test('registering adds only what is missing', async () => {
  const { admin, delegate } = await startRegistry()
  await delegate('a', { skill: 'old' })
  const config = await readConfig(file('', '  b: { base_url: "https://b.example", model: b-2 }\nskills:\n  new:\n'), {})
  for (const gap of await findGaps(admin, config)) await gap.fill()
  expect((await admin.listDelegates()).delegates).toMatchObject([
    { id: 'a', model_version: 'v1', skills: expect.arrayContaining(['old', 'new']) },
    { id: 'b', model_version: 'b-2', skills: ['new'] },
  ])
  expect(await findGaps(admin, config)).toEqual([])

  config.delegates.get('b').model = 'b-3'
  for (const gap of await findGaps(admin, config)) await gap.fill()
  expect(await admin.getPrincipal({ id: 'b' })).toMatchObject({ model_version: 'b-3', skills: ['new'] })
})
