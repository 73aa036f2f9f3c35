// The content security policy forbids the code that zod would generate. This must run before any schema is made.
import { z } from 'zod'

z.config({ jitless: true })
