/** Where a revocation or a compromise was really made, if its entry's author only copied it. */
export function copiedFrom(entry: object): string | undefined {
  const { mirrored_from, from_status_list } = entry as { mirrored_from?: { origin: string }; from_status_list?: true }
  if (mirrored_from) return `the registry ${mirrored_from.origin}`
  return from_status_list && "the issuer's status list"
}
