-- PostgreSQL takes `"partItems" IS NULL` for one job in 200 until it has statistics of the column. A small table is left
-- alone, since statistics would make the planner count on its staying small.
DO $$ BEGIN
  IF (SELECT count(*) FROM (SELECT FROM "EvaluationJob" LIMIT 1000) jobs) = 1000 THEN ANALYZE "EvaluationJob"; END IF;
END $$;
