import { expect, test } from 'vitest'
import { describeAddress, readAddress } from '../../src/store/postgres/address.ts'

test.each([
  ['postgres://u:secret@a,b:6432,[::1]:7/db', {}, 'a:5432,b:6432,[::1]:7/db'],
  ['postgresql:///db?host=a,b&port=6432', {}, 'a:6432,b:6432/db'],
  ['postgres://u@/db?host=/run/postgresql', {}, '/run/postgresql:5432/db'],
  ['postgres://%2Frun%2Fpostgresql/my%20db', {}, '/run/postgresql:5432/my db'],
  ['postgres://', { PGHOST: 'a,b', PGPORT: '1,2', PGDATABASE: 'db' }, 'a:1,b:2/db'],
  ['postgres://a:1/db', { PGHOST: 'b', PGPORT: '2' }, 'a:1/db'],
])('%s names its hosts', (url, env, described) => {
  expect(describeAddress(readAddress(url, env))).toBe(`postgres://${described}`)
})

test.each([
  ['postgres://u:a%2Fb,c:d@e+f@host/db', 'a/b,c:d@e+f'],
  ['postgres://u:100%@host/db', '100%'],
  ['postgres://u@host/db?password=a+b@c', 'a+b@c'],
])('%s has its password', (url, password) => {
  expect(readAddress(url, {}).parameters).toMatchObject({ user: 'u', password, host: 'host' })
})

test.each([
  ['postgres://u:12/secret@host/db', /percent-encoded/],
  ['postgres://u:12?secret@host/db', /percent-encoded/],
  ['postgres://u:12?secret=x@host/db', /percent-encoded/],
  ['postgres://u:secret/db', /percent-encoded/],
  ['postgres://u:secret@a:70000/db', /each port/],
  ['postgres://u:secret@/db?host=a,b,c&port=1,2', /one for each host/],
  ['postgres://u:secret@a,b/db?target_session_attrs=standby', /any, primary, read-write/],
])('%s is refused, and its password is not repeated', (url, cause) => {
  expect(() => readAddress(url, {})).toThrow(cause)
  expect(() => readAddress(url, {})).not.toThrow(/secret/)
})
