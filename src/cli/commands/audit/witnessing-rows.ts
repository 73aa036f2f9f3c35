import { describeWitness, describeWitnessing, type Witnessing } from '../../../protocol/witnessing.ts'

/** Rows for `details`. There are none if no witness was required. */
export function witnessingRows(witnessing: Witnessing | undefined): [string, string][] {
  if (!witnessing) return []
  const each = witnessing.witnesses.map((witness): [string, string] => ['witness', describeWitness(witness)])
  return [['witnessed', `${witnessing.origin}: ${describeWitnessing(witnessing)}`], ...each]
}
