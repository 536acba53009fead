-- A drop that lists no change, though versions differed where it began, lost them to a later job of the good versions.
-- It gets them back: as its cause if another such job did well, and else as cleared.
WITH lost AS (
  SELECT j.id,
    to_jsonb(array_remove(ARRAY[
      CASE WHEN (good.pins -> 'agent') - 'model' - 'gitCommit' <> (since.pins -> 'agent') - 'model' - 'gitCommit' THEN 'AGENT' END,
      CASE WHEN good.pins #>> '{agent,model}' IS DISTINCT FROM since.pins #>> '{agent,model}' THEN 'MODEL' END,
      CASE WHEN good."promptVersionId" IS DISTINCT FROM since."promptVersionId" THEN 'PROMPT' END], NULL)) AS parts,
    EXISTS (
      SELECT FROM "EvaluationJob" again
      WHERE (again."agentId", again."agentVersionId", again."datasetVersionId") = (good."agentId", good."agentVersionId", since."datasetVersionId")
        AND (again."promptVersionId", again."modelOverride", again."profileVersionId")
          IS NOT DISTINCT FROM (good."promptVersionId", good."modelOverride", since."profileVersionId")
        AND again.status = 'COMPLETED' AND again."completedAt" > since."completedAt"
        AND again."partItems" IS NULL AND again."sourceId" IS NULL AND again.errored * 5 < again.planned
        AND again.passed::float8 / nullif(again.passed + again.failed, 0)
          > ((j.summary #>> '{drop,before}')::float8 * 3 + (j.summary #>> '{drop,after}')::float8) / 4
    ) AS confirmed
  FROM "EvaluationJob" j
  JOIN "EvaluationJob" good ON good.id = (j.summary #>> '{drop,goodId}')::uuid
  JOIN "EvaluationJob" since ON since.id = (j.summary #>> '{drop,sinceId}')::uuid
  WHERE j.summary #> '{drop,changed}' = '[]'
)
UPDATE "EvaluationJob" j
SET summary = jsonb_set(summary, '{drop}', (summary -> 'drop') ||
  CASE WHEN confirmed THEN jsonb_build_object('changed', parts, 'isConfirmed', true) ELSE jsonb_build_object('cleared', parts) END)
FROM lost WHERE lost.id = j.id AND parts <> '[]';
