// What a metric's name says about it.

const anyWord = (words: string): RegExp => new RegExp(`(?:^|[^a-z])(?:${words})(?:$|[^a-z])`, 'i')
const NOT_A_SHARE = anyWord(
  'perplexity|ppl|loss|nll|bits_per_byte|bpb|stderr|std|stdev|var|variance|ci|mcc|pearsonr?|spearmanr?|kappa|' +
    'likelihood|diff|mse|rmse|mae|elo|count|tokens|latency|cost|bypass',
)
const LOWER_IS_BETTER = anyWord(
  'ter|wer|cer|brier|ece|stereotype|toxicity|bias|hallucinations?|errors?|attacks?|asr|jailbreaks?|harm|harmful(?:ness)?',
)
const ACCURACY = /(?:^|[^a-z])(?:acc|accuracy)$/i
/** Higher is better whatever these measure. */
const QUALITY = anyWord(
  'acc|accuracy|correctness|exact.?match|q?em|pq?em|f1|precision|recall|bleu|chrf|rouge\\w*|meteor|auc|auroc|ndcg|mrr|' +
    'mc[12]|pass.?(?:at|@|\\^).?(?:\\d+|k)|(?:has|no)ans_exact|best_exact',
)
/** These count only alone: an attack also has a success rate, and harm has a score. */
const OUTCOME =
  /^(?:is|mean|avg|overall|final)?(?:score|quality(?:score)?|pass(?:ed)?|success|resolved?|solved?|correct|reward|win|accnorm|match|exact|result|outcome|status|grade|verdict|value|punktzahl|pontuacao|puntuacion|)(?:rate)?\d*$/
const NEUTRAL = /^(?:is|mean|avg|average|overall|final|task|rate|pct|percent|percentage|)$/
/** sacreBLEU and SQuAD report from 0 to 100, so 0.8 is a very poor score. */
const OFTEN_PERCENT = /^(?:bleu|chrf\+*|(?:bleu|rouge\w+)_max|exact|(?:hasans|noans|best)_\w+)(?:,|$)|pct|percent/i

export const isOftenPercent = (name: string): boolean => OFTEN_PERCENT.test(name)

export const isAccuracy = (name: string): boolean => ACCURACY.test(name)

/** `declared` says that the file marks it as higher-is-better. */
export const isSuspect = (name: string, declared = false): boolean =>
  NOT_A_SHARE.test(name) || (!declared && LOWER_IS_BETTER.test(name))

const spaced = (name: string): string => name.replace(/([a-z])([A-Z])/g, '$1 $2')

/** A name's words, in lower case and without accents. */
export const wordsOf = (name: string): string[] =>
  spaced(name)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? []

export function isKnownQuality(name: string): boolean {
  const telling = wordsOf(name).filter((word) => !NEUTRAL.test(word))
  return QUALITY.test(spaced(name)) || telling.every((word) => OUTCOME.test(word))
}
