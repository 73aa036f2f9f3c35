/** A number as people write one. `Number` alone would also take '', ' ', '0x10' and 'Infinity'. */
export const isDecimal = (text: string): boolean => /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)
