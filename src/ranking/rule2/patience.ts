// Trials that await a score use up exploration: of their own delegate first, and then of all.
import exp from '@stdlib/math-base-special-exp'
import ln from '@stdlib/math-base-special-ln'
import type { Assessment } from './assess.ts'
import { PATIENCE } from './constants.ts'
import { draw } from './draws.ts'
import type { Occasion } from './occasion.ts'

/** How many unscored trials a decision with this seed puts up with. */
export const patienceOf = (seed: Uint8Array): number => PATIENCE * (exp(-ln(draw(seed, 'patience')) / 3) - 1)

export const isOpen = ({ delegate_id }: Assessment, { unscored, patience }: Occasion): boolean =>
  unscored(delegate_id) <= patience / 2
