ALTER TABLE "Run" ADD COLUMN "simulatorCostUsd" DECIMAL(30,12), ADD COLUMN ending text;
ALTER TABLE "EarlierSpend" ADD COLUMN "simulatorCostUsd" DECIMAL(30,12);
ALTER TABLE "ImportedRun" ADD COLUMN transcript text;

-- What pass^k is derived from: the items with every trial scored, by how many passed.
UPDATE "EvaluationJob" j SET summary = jsonb_set(jsonb_set(summary, '{trials,count}', to_jsonb(trials)), '{trials,itemsByPasses}', (
  SELECT coalesce(jsonb_agg(counts ORDER BY passes), '[]') FROM (
    SELECT passes, count(*) AS items FROM (
      SELECT count(*) FILTER (WHERE outcome = 'PASSED') AS passes FROM "Run" WHERE "jobId" = j.id
      GROUP BY sequence HAVING count(*) FILTER (WHERE outcome <> 'UNSCORED') = j.trials
    ) items GROUP BY passes
  ) counts))
WHERE jsonb_typeof(summary -> 'trials') = 'object';
