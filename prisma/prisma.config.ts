// For Prisma's own tools, which write a new migration and check the old ones. Forge itself never reads this.
export default {
  schema: 'schema.prisma',
  migrations: { path: 'migrations' },
  datasource: { url: process.env.FORGE_DATABASE_URL ?? 'postgresql://unused' },
}
