// What a date alone stands for, where people may give one for a time. Days are in UTC, and a time stays as it is.
const isDate = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text)

export const startOfDay = (text: string): string => (isDate(text) ? `${text}T00:00:00Z` : text)
export const endOfDay = (text: string): string => (isDate(text) ? `${text}T23:59:59.999Z` : text)

/** The `as_of` to ask for: a date's end or, if that is still to come, none, which is now by the answerer's clock. */
export function asOf(text: string | undefined, now: number): string | undefined {
  if (!text) return undefined
  const time = endOfDay(text)
  return isDate(text) && Date.parse(time) > now ? undefined : time
}
