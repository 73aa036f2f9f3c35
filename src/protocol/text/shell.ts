/** Someone else's text as one word of a POSIX shell command. */
export const shellWord = (text: string): string =>
  /^\w[\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`
