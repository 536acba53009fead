import { writeFileSync } from 'node:fs'
import { GENERATED } from './schemas.ts'

for (const [file, text] of Object.entries(GENERATED)) writeFileSync(file, text)
