// What commands share in how they are declared.

import { type Command, type CommandOptions, InvalidArgumentError } from 'commander'
import { endOfDay, startOfDay } from '../protocol/text/dates.ts'
import { isDecimal } from '../protocol/text/decimal.ts'

export interface JsonOption {
  json?: boolean
}

export interface WriteOptions extends JsonOption {
  dryRun?: boolean
}

type Declaration = [parent: Command, usage: string, summary: string, examples: string[], options?: CommandOptions]

/** A command with examples under its help. It has no `--json`, as suits one that only holds subcommands. */
export function addBareCommand(...[parent, usage, summary, examples, options]: Declaration): Command {
  const text = `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`
  return parent.command(usage, options).description(summary).addHelpText('after', text)
}

/** A command that prints a result, and so also takes `--json`. */
export const addCommand = (...declaration: Declaration): Command =>
  addBareCommand(...declaration).option('--json', 'print JSON instead of text')

export function asNumber(text: string): number {
  if (isDecimal(text)) return Number(text)
  throw new InvalidArgumentError('It must be a number, such as 0.85.')
}

/** A date or a time, as it was given. The registry checks the rest. */
export function asDateOrTime(text: string): string {
  const time = startOfDay(text)
  if (/^\d{4}-\d\d-\d\dT.+(Z|[+-]\d\d:\d\d)$/.test(time) && !Number.isNaN(Date.parse(time))) return text
  throw new InvalidArgumentError('It must be a date or an RFC 3339 time, such as 2027-01-02 or 2027-01-02T10:00:00Z.')
}

export const asTime = (text: string): string => startOfDay(asDateOrTime(text))
export const asEndTime = (text: string): string => endOfDay(asDateOrTime(text))

export function asCount(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number, from 1.')
}

export function asPort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.')
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 }

export function asSeconds(text: string): number {
  const [, count, unit = 's'] = /^(0)$/.exec(text) ?? /^(\d{1,9})([smhd])$/.exec(text) ?? []
  if (count) return Number(count) * (UNIT_SECONDS[unit] as number)
  throw new InvalidArgumentError('It must be a whole number with a unit, such as 90s, 30m, 12h or 7d.')
}

/** Options as the fields of a request: `--min-trust` is `min_trust`. The registry checks their values. */
export function fieldsOf<Input>({ json: _json, ...options }: JsonOption): Input {
  const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [snakeCase(name), value])) as Input
}

/** For an option that may be given several times. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value]
