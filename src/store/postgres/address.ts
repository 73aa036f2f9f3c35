// A connection URI, read as libpq reads it. pg's own parser takes one host, and ignores parameters that it does not know.
import { unescape as decode } from 'node:querystring'
import { fail, quote } from '../../protocol/errors.ts'

/** Each parameter, and the variable that stands in for it. */
const VARIABLES = {
  host: 'PGHOST',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslpassword: undefined,
  sslnegotiation: 'PGSSLNEGOTIATION',
  channel_binding: 'PGCHANNELBINDING',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  application_name: 'PGAPPNAME',
  options: 'PGOPTIONS',
}

export type Parameters = Partial<Record<keyof typeof VARIABLES, string>>

const CHOICES: Partial<Record<keyof Parameters, string[]>> = {
  sslmode: ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'],
  sslnegotiation: ['postgres', 'direct'],
  channel_binding: ['disable', 'prefer', 'require'],
  // libpq's other values ask for a standby.
  target_session_attrs: ['any', 'primary', 'read-write'],
}

export interface Host {
  /** A name, an IP address, or the folder of a Unix socket. */
  host: string
  port: number
}

export interface Address {
  hosts: Host[]
  parameters: Parameters
}

// An unescaped /, ? or # in a password ends the host early. The @ then comes too late, and this does not match.
const URI =
  /^postgres(?:ql)?:\/\/(?:(?<user>[^:/?#]*)(?::(?<password>[^/?#]*))?@)?(?<hosts>[^@/?#]*)(?:\/(?<dbname>[^@?#]*))?(?:\?(?<query>[^#]*))?$/
const HOST = /^(?:\[([^\]]+)\]|([^:[\]]*))(?::(\d*))?$/

export const refuse = (cause: string): never => fail('INVALID_REQUEST', `VOUCHLOG_DATABASE_URL ${cause}`)

const malformed = (): never =>
  refuse(
    'must be like postgres://user:password@host:5432/database, with any / ? # or % in the password percent-encoded',
  )

export function readAddress(url: string, env: NodeJS.ProcessEnv = process.env): Address {
  const { user, password, hosts = '', dbname, query = '' } = URI.exec(url.trim())?.groups ?? malformed()
  const listed = hosts.split(',').map((host) => HOST.exec(host) ?? malformed())
  const host = listed.map(([, bracketed, plain]) => bracketed ?? plain).join()
  const port = listed.map((match) => match[3]).join()
  const given: Parameters = { host, port, dbname, user, password, ...readQuery(query) }

  const parameters: Parameters = {}
  for (const [name, variable] of Object.entries(VARIABLES) as [keyof Parameters, string | undefined][]) {
    const value = decode(given[name] ?? '') || (variable && env[variable]) || undefined
    if (value && CHOICES[name]?.includes(value) === false)
      refuse(`needs ${name} to be one of ${CHOICES[name].join(', ')}`)
    parameters[name] = value
  }
  if (!/^\d*$/.test(parameters.connect_timeout ?? '')) refuse('needs connect_timeout to be a number of seconds')
  return { hosts: hostsOf(parameters), parameters }
}

function readQuery(query: string): Parameters {
  const given: Record<string, string> = {}
  for (const pair of query.split('&').filter(Boolean)) {
    const [, name = '', value = ''] = /^(\w+)=(.*)$/.exec(pair) ?? malformed()
    if (pair === 'ssl=true') given.sslmode = 'require'
    else if (Object.hasOwn(VARIABLES, name)) given[name] = value
    // With an @ after it, the name may be part of a password.
    else if (query.includes('@')) malformed()
    else refuse(`cannot have the parameter ${quote(name)}: it takes ${Object.keys(VARIABLES).join(', ')}`)
  }
  return given
}

function hostsOf({ host = '', port = '' }: Parameters): Host[] {
  const [names, ports] = [host.split(','), port.split(',')]
  if (ports.length > 1 && ports.length !== names.length) refuse('needs one port, or one for each host')
  return names.map((name, position) => {
    const number = Number((ports[position] ?? ports[0]) || 5432)
    if (!Number.isInteger(number) || number < 1 || number > 65_535) refuse('needs each port to be from 1 to 65535')
    return { host: name || 'localhost', port: number }
  })
}

export const describeHost = ({ host, port }: Host): string => `${host.includes(':') ? `[${host}]` : host}:${port}`

/** The address for people to read: no user, password or parameters. */
export const describeAddress = ({ hosts, parameters }: Address): string =>
  `postgres://${hosts.map(describeHost).join()}/${parameters.dbname ?? ''}`
