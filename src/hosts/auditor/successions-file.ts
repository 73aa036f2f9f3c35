// A copy of what `/log/successions` serves.
import type { KeyHistory } from '../../log/succession.ts'
import { parse, parseJson } from '../../protocol/parse.ts'
import { Successions } from '../../protocol/routes/rotation.ts'

export const readSuccessionsFile = (text: string, name: string): string[] =>
  parse(Successions, parseJson(text, name), name, 'INVALID_FILE').successions

export const successionsFile = ({ successions }: KeyHistory): string =>
  `${JSON.stringify({ successions: successions.map(({ note }) => note) })}\n`
