/** Why a registry is no longer followed. */
export function describeConflict(kind: 'fork' | 'rollback', held: { size: number }, seen: { size: number }): string {
  const what =
    kind === 'fork'
      ? `the source's log has forked: its checkpoints at sizes ${held.size} and ${seen.size} are not of one history`
      : `the source's log was rolled back, from ${held.size} entries to ${seen.size}`
  return `${what}. Following it has stopped for good, and \`vouchlog follow --json\` has both signed checkpoints`
}
