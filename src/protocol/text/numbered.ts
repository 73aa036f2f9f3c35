/** The log index in `5267`, `#5267`, `Entry 5267`, `Decision 5267` or `decision:5267`, as people copy it from a page. */
export function indexNamed(text: string): number | undefined {
  const digits = /^(?:(?:decision|entry)[\s:]*)?#?(\d{1,15})$/i.exec(text.trim())?.[1]
  return digits === undefined ? undefined : Number(digits)
}
