import { expect, it } from 'vitest'
import { expectedExposure, exposureByWindow, remainingExposure, reserve } from '../../src/contracts/index.ts'

const at = (time) => Date.parse(time)
const bounds = { currency: 'USD', per_invocation: 8, per_day: 10, per_month: 15 }

it('weighs damage by the chance of failure, and by 1 with no evidence', () => {
  expect([0.95, 1, null].map((low) => expectedExposure(100, low))).toEqual([5, 0, 100])
})

it('names the bound that binds, in UTC windows', () => {
  const [first, second] = [at('2027-01-30T23:59:59Z'), at('2027-01-30T19:00:00-05:00')]
  expect(remainingExposure(bounds, {}, first)).toEqual({ amount: 8, period: 'per_invocation' })
  let reserved = reserve(bounds, {}, first, 7)
  expect(remainingExposure(bounds, reserved, first)).toEqual({ amount: 3, period: 'per_day' })
  reserved = reserve(bounds, reserved, second, 6)
  expect(reserved).toEqual({ '2027-01-31': 6, '2027-01': 13 })
  expect(remainingExposure(bounds, reserved, second)).toEqual({ amount: 2, period: 'per_month' })
  expect(remainingExposure(bounds, reserved, at('2027-02-01T00:00:00Z')).amount).toBe(8)
})

it('lets ten tenths fill a bound of one', () => {
  const hourly = { currency: 'USD', per_hour: 1 }
  const reserved = Array(9)
    .fill(0.1)
    .reduce((held, amount) => reserve(hourly, held, 0, amount), {})
  expect(remainingExposure(hourly, reserved, 0).amount).toBe(0.1)
})

it('sets what happened against each bound', () => {
  const amounts = [5, 6, 1].map((amount, n) => ({ at: at(`2027-01-0${n < 2 ? 1 : 2}T12:00:00Z`), amount }))
  expect(exposureByWindow(bounds, amounts)).toEqual([
    { period: 'per_invocation', amount: 6, limit: 8, exceeded: false },
    { period: 'per_day', window: '2027-01-01', amount: 11, limit: 10, exceeded: true },
    { period: 'per_day', window: '2027-01-02', amount: 1, limit: 10, exceeded: false },
    { period: 'per_month', window: '2027-01', amount: 12, limit: 15, exceeded: false },
  ])
})
