// Edits the `follow` section of the relay's file, and keeps the rest of it as it was written.

import { existsSync } from 'node:fs'
import { realpath, stat } from 'node:fs/promises'
import { type Document, parseDocument } from 'yaml'
import { z } from 'zod'
import { parseConfig } from '../../../config/file.ts'
import { within } from '../../../protocol/errors.ts'
import { type Followed, FollowSection, followedSources } from '../../../relay/follow/config.ts'
import { writeAtomically } from '../../../store/write-atomically.ts'
import { readText } from '../../input.ts'

const File = z.looseObject({ follow: FollowSection })

export interface RelayFile {
  path: string
  text: string
  /** The item for the source, if there is one, and otherwise the place for it. */
  place: number
  followed?: Followed
}

function readSection(text: string): { follow: Followed[]; urls: string[] } {
  const follow = parseConfig(File, text).follow ?? []
  return { follow, urls: followedSources(follow).map(({ url }) => url) }
}

export async function readRelayFile(path: string, url: string): Promise<RelayFile> {
  const text = existsSync(path) ? await readText(path) : ''
  const { follow, urls } = within(path, () => readSection(text))
  const place = urls.includes(url) ? urls.indexOf(url) : urls.length
  return { path, text, place, followed: follow[place] }
}

/** The file's new text. Names are added to those that the source's item already has. */
export function withFollowed({ path, text, place, followed }: RelayFile, item: Followed): string {
  const document: Document = parseDocument(text, { merge: true })
  if (place === 0 && !followed) document.set('follow', document.createNode([]))
  if (!followed) document.addIn(['follow'], document.createNode({}))
  for (const [member, value] of Object.entries(item)) {
    const at = ['follow', place, member]
    if (typeof value === 'string') document.setIn(at, value)
    else if (value && !followed?.[member as keyof Followed]) document.setIn(at, document.createNode(value))
    else for (const [name, id] of Object.entries(value ?? {})) document.setIn([...at, name], id)
  }
  const isJson = text === '' ? /\.json$/i.test(path) : text.startsWith('{')
  const edited = isJson ? `${JSON.stringify(document.toJS(), null, 2)}\n` : document.toString({ lineWidth: 0 })
  within(path, () => readSection(edited))
  return edited
}

/** The file holds no secret, and the relay may run as another user, so it keeps its permissions. */
export async function saveRelayFile({ path }: RelayFile, text: string): Promise<void> {
  const [target, mode] = existsSync(path) ? [await realpath(path), (await stat(path)).mode] : [path, 0o644]
  await writeAtomically(target, (file) => file.chmod(mode).then(() => file.writeFile(text)))
}
