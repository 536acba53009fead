// Generates the Prisma client and Pothos's types.
import { execFileSync } from 'node:child_process'

execFileSync('prisma', ['generate', '--schema', '../prisma/schema.prisma', '--no-hints'], {
  stdio: 'inherit',
  env: {
    ...process.env,
    CHECKPOINT_DISABLE: '1',
    // Generating never runs the schema engine, but Prisma downloads it first unless it is given some program's path.
    PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  },
})
