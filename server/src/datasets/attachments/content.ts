// Reading a stored file. Every statement names the project, so a hash alone finds nothing.
import type { StoredFile } from '@broks-forge/sdk/attachments'
import type pg from 'pg'

const SLICE_BYTES = 1_000_000

export async function loadStoredFiles(pool: pg.Pool, projectId: string, hashes: string[]) {
  const { rows } = await pool.query<StoredFile>(
    'SELECT sha256, "mediaType", bytes FROM "Attachment" WHERE "projectId" = $1 AND sha256 = ANY ($2)',
    [projectId, hashes],
  )
  return rows
}

type Schedule = <Result>(read: () => Promise<Result>) => Promise<Result>

/** Holds a connection only while it reads a slice. */
export async function* readContent(
  pool: pg.Pool,
  projectId: string,
  { sha256, bytes }: StoredFile,
  schedule: Schedule = (read) => read(),
) {
  for (let start = 0; start < bytes; start += SLICE_BYTES) {
    const { rows } = await schedule(() =>
      pool.query<{ slice: Buffer }>(
        'SELECT substr(content, $3, $4) AS slice FROM "Attachment" WHERE "projectId" = $1 AND sha256 = $2',
        [projectId, sha256, start + 1, SLICE_BYTES],
      ),
    )
    if (!rows[0]) throw new Error('The file was erased while it was being read.')
    yield rows[0].slice
  }
}
