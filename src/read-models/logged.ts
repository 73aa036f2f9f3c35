export { firstIndexOf, type Report } from '../state/observations/logged.ts'
