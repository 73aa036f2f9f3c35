// Where this machine's registry keeps its database and its secret.
import { resolve } from 'node:path'
import { homePath } from '../../../hosts/node/home.ts'

export const dataFolder = (given: string | undefined): string => resolve(given ?? homePath('data'))
export const keysFolder = (given: string | undefined): string => resolve(given ?? homePath('keys'))

export const databaseUrlFromEnv = (): string | undefined => process.env.VOUCHLOG_DATABASE_URL?.trim() || undefined
export const secretFromEnv = (): string | undefined => process.env.VOUCHLOG_SECRET || undefined
