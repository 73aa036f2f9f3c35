// Errors in the page's own terms: a field goes by its label, and not by its name in the API.
import { LdpError } from '../protocol/errors.ts'
import { label } from './format.ts'

/** A path such as `accreditation.skills[0]`, at the start of one of a refusal's faults. It captures the last name. */
const FIELD = /(?<=^|; )(?:\w+\.)*([a-z][a-z\d_]*)(?:\[\d+\])?(?=: | is required)/g

export const hasCode = (error: unknown, code: string): boolean => error instanceof LdpError && error.code === code

export const isAboutPaging = (error: Error): boolean => /^(offset|cursor)\b/.test(error.message)

function labelOf(name: string): string | undefined {
  const within = document.querySelector('dialog[open]') ?? document
  return within.querySelector(`.field-${name} > label`)?.textContent ?? (name.includes('_') ? label(name) : undefined)
}

export function errorInWords(error: Error): { title: string; text: string } {
  if (!(error instanceof LdpError)) return { title: 'Something went wrong', text: error.message }
  if (error.code === 'UNREACHABLE')
    return { title: 'The registry did not answer', text: 'Check your connection, and try again.' }
  if (isAboutPaging(error))
    return { title: 'No such page', text: 'The address names a page that this list does not have.' }
  const text = error.message.replace(FIELD, (path, name) => labelOf(name) ?? path)
  return { title: error.code === 'UNAUTHENTICATED' ? 'Not signed in' : label(error.code.toLowerCase()), text }
}
