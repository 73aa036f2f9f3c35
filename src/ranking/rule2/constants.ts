// Every constant of rule 2. docs/ranking.md gives the formulas that they enter.

// Scores

/** A reporter's latest grades, and latest calls, that count. Four times the default cap: more would add little weight. */
export const WINDOW = 600
/** The longest run of latest results that can cap a record. Longer ones would mistake harder tasks for a fall. */
export const RECENT = 32
/** The steepest that one owner's log-likelihood may be. Lower resists a liar better, but widens every interval. */
export const PULL = 9
/** In log-odds. No score is then off by 0.01, however heavy its evidence. */
export const GRID_STEP = 1 / 16

// Offsets

/** `PULL` for the fit, in which one delegate that is out of line should count for little. */
export const FIT_PULL = 4
/** How far the difficulty of a benchmark, or of one owner's run of it, is expected to differ, in log-odds. */
export const OFFSET_SD = 1
/** The delegates that a scale is fitted to. More would cost time and hardly change it. */
export const PANEL = 64
/** A fit takes new reports in steps of size² over this, so that small skills are exact and large ones are seldom redone. */
export const STEP_DIVISOR = 8192

// Decisions
export const K = {
  ISSUER_PULL: 6, ROUTER_PULL: 1, INHERITED: 3, PRIOR_WEIGHT: 1.6, ofBest: 0.7, floor: 0.42, STRANGER: 1.3, NEWCOMER: 32, NEWCOMERS: 2, thin: 10,
  damp: 30, STAKE: 14000, gp: 0, spread: 0.5, CROWD: 60, PATIENCE: 8, HAZARD: 0.002, BACKOFF: 0.4, FALL: 0.1,
  DOUBTING: 0.15, OWN_ONLY: 0.005, share: 2, DOUBTED: 0.2, learn: 0.4, n0: 1.6, SHORTLIST: 16,
}
