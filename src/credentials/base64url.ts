// Decoders ignore the spare bits of the last character, which would give the same bytes several spellings.
const LAST_CHARACTERS = [undefined, '', 'AQgw', 'AEIMQUYcgkosw048']
const OUTSIDE_ALPHABET = /[^\w-]/

/** Whether `text` is the one unpadded base64url spelling of some bytes. */
export function isBase64url(text: string): boolean {
  const allowed = LAST_CHARACTERS[text.length % 4]
  return !OUTSIDE_ALPHABET.test(text) && (allowed === undefined || allowed.includes(text.charAt(text.length - 1)))
}
