// Every constant of rule 2. docs/ranking.md gives the formulas that they enter.

// Scores

/** A reporter's latest grades, and latest calls, that count. Four times the default cap: more would add little weight. */
export const WINDOW = 600
/** The longest run of latest results that can cap a record. Longer ones would mistake harder tasks for a fall. */
export const RECENT = 32
/** The steepest that one owner's log-likelihood may be. Lower resists a liar better, but widens every interval. */
export const PULL = 9
/** Evidence of no more than this weight, in tasks, is thin: its interval spans about half of all rates. */
export const THIN = 10
/** In log-odds. No score is then off by 0.01, however heavy its evidence. */
export const GRID_STEP = 1 / 16

// Offsets

/** `PULL` for the fit, in which one delegate that is out of line should count for little. */
export const FIT_PULL = 4
/** How far the difficulty of a benchmark, or of one owner's run of it, is expected to differ, in log-odds. */
export const OFFSET_SD = 1
/** The delegates that a scale is fitted to. More would cost time and hardly change it. */
export const FIT_SAMPLE = 64
/** A fit takes new reports in steps of size² over this, so that small skills are exact and large ones are seldom redone. */
export const STEP_DIVISOR = 8192

// Beliefs. These and the rest were tuned on simulations, and change decisions only.

/** `PULL` for an issuer. It is lower than in a score, since the asker's work is not the benchmark. */
export const ISSUER_PULL = 4.5
/** `PULL` for weak evidence, which may not carry over: another router's, or a benchmark with few links to the others. */
export const WEAK_PULL = 1
/** The prior of a delegate that no issuer has attested: its mean is this share of the best's, up to `most`. */
export const UNATTESTED = { ofBest: 0.7, most: 0.42, weight: 1.6 }
/** In tasks: what each earlier version's record is worth. A few results of the new one then overrule it. */
export const INHERITED = 3
/** In passes: how firmly a fallback is taken to do as its score predicts. Fewer would let one lucky rescue reorder them. */
export const FALLBACK_PRIOR = 3
/** The chance that a delegate falls between two results. Higher leaves a good delegate after a few unlucky failures. */
export const HAZARD = 0.002
/** The share of its odds that a fall is first taken to leave. */
export const FALL = 0.1
/** A fall has an even chance of ending within this share of its length so far. Lower retries sooner, at more cost. */
export const BACKOFF = 0.4
/** A fall is taken to have gone unseen for at most this many times as long as it has been seen. Batched reports need a few. */
export const UNSEEN = 4

// Bets

/** For each unit of `exploration_budget`: how many tasks a discovery would pay off on. It is 77 by default. */
export const STAKE = 11_000
/** Stakes fall with this power of the tasks behind a belief, since one more then teaches less. */
export const LEARNING = 0.4
/** The stake on a delegate with no evidence, in usual stakes. At this, a leader above about 0.9 is left in peace. */
export const STRANGER = 1.6
/** The `count` latest to declare a model have `stakes` usual stakes up to `tasks`, so one early failure buries none. */
export const NEWCOMER = { count: 2, stakes: 32, tasks: 4 }
/** After this many unattested delegates have been tried, stakes are halved, and after twice as many so are first trials. */
export const CROWD = 30
/** With this many tasks behind the safe pick, first trials are half as frequent, since a good one is already known. */
export const SETTLED = 100
/** The share of decisions that almost ignore weak evidence, and the tasks that each owner's is then worth. */
export const DOUBT = { share: 0.15, tasks: 0.2 }
/** The share of decisions that ignore issuers too. Each such trial is a likely loss, so they are rare. */
export const OWN_ONLY = 0.005
/** With this many trials awaiting a score, one decision in eight still explores. */
export const PATIENCE = 8
/** How many of the most promising a decision compares. Each costs a posterior, and more seldom changes the pick. */
export const SHORTLIST = 16
/** The longest that a bad run bars a delegate from a retry. Other rests are in log entries, and a refusal adds none. */
export const REST_SECONDS = 60

// Plans. Abilities are in log-odds on a task of one difficulty, about twice the log-odds of a rate over all tasks.

/** The most steps in a plan. A fourth would solve few more tasks, and multiply the search. */
export const PLAN_STEPS = 3
/** An output that scores less is taken to be rejected, so its step solved nothing. It is the client's default too. */
export const ACCEPT = 0.5
/** The standard deviation of tasks' difficulty, as real agents' shared failures show it, and the levels that are summed. */
export const DIFFICULTY = { spread: 3, levels: 11 }
/** How many delegates' evidence a plan reads for their price, and how many it then tries in every order. */
export const PLAN_SHORTLIST = { read: 14, searched: 10 }
/** How far an ability is expected to differ on the asker's work: one delegate's, all of them together, and in later steps. */
export const STEP_SD = { delegate: 0.15, work: 1, later: 0.4 }
/**
 * In standard deviations, taken off each ability, or the best of many plans would be the luckiest. The more a check
 * misses, the more an overrated step costs. The leader is the mark to reach, so less is taken off it.
 */
export const CAUTION = { step: 0.5, perMiss: 1.5, leader: 0.4 }
/** In calls: what others' measurement of a cost is worth beside the asker's own. Low, so that a false price is soon seen. */
export const COST_PRIOR = 4
/** The half-lives of costs and of later steps' results, in the router's reports, and how many of each are kept. */
export const STEP_MEMORY = { costs: 60, results: 400, delegates: 12, orders: 3 }
/** An overspend is repaid over so many tasks, and so many tasks' budget is saved against one, with as much again for each unfinished task. */
export const BUDGET = { repaidTasks: 30, savedTasks: 10 }
/**
 * For each unit of `exploration_budget`, the share of plans that may be trials; the optimism of one, in standard
 * deviations; and the evidence, in tasks, up to which a delegate is also tried because it may be the best.
 */
export const PLAN_TRIALS = { share: 14, hope: 1.5, tasks: 20 }
