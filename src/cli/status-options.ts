// How `verify` and `submit` get a credential's own status list, and what they do without it.
import { type Command, InvalidArgumentError } from 'commander'
import { type LdpError, ldpError, within } from '../protocol/errors.ts'
import type { ListSource } from '../read-models/own-status.ts'
import { collect } from './command.ts'

export interface StatusOptions {
  statusList?: string[]
  allowOrigin?: string[]
  allowUnchecked?: boolean
  fetch?: boolean
}

function collectOrigin(text: string, earlier?: string[]): string[] {
  if (/^https?:\/\/[^/?#@]+\/?$/i.test(text) && URL.canParse(text)) return collect(new URL(text).origin, earlier)
  throw new InvalidArgumentError('It must be an origin with no path, such as http://10.0.0.5:8787.')
}

export const addStatusOptions = (command: Command): Command =>
  command
    .option('--status-list <file>', "a saved copy of a credential's status list, in place of fetching it", collect)
    .option(
      '--allow-origin <origin>',
      'fetch status lists from here, though it is private or plain http',
      collectOrigin,
    )
    .option('--no-fetch', 'fetch no status list')
    .option('--allow-unchecked', 'accept a credential whose status list cannot be checked')

export async function listSourceOf({ statusList = [], allowOrigin = [], fetch }: StatusOptions): Promise<ListSource> {
  const lists = []
  for (const path of statusList) {
    const [{ nameOf, readText }, { idOfList }] = await Promise.all([
      import('./input.ts'),
      import('../credentials/status-credential.ts'),
    ])
    const jws = await readText(path)
    within(`${nameOf(path)} is not a status list`, () => idOfList(jws))
    lists.push(jws)
  }
  return { lists, fetchList: fetch ? (await import('./node/public-fetch.ts')).listFetcher(allowOrigin) : undefined }
}

export const uncheckedError = (why: string): LdpError =>
  ldpError('STATUS_NOT_CHECKED', `${why}. Give a saved list with --status-list, or go without with --allow-unchecked`)
