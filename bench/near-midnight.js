// Loaded into a server under test. On SIGUSR2 its clock jumps ahead, to a minute before midnight UTC.
const DAY_MS = 86_400_000
const { now } = Date
let shift = 0

Date.now = () => now() + shift
process.on('SIGUSR2', () => {
  shift = DAY_MS - ((now() + 60_000) % DAY_MS)
})
