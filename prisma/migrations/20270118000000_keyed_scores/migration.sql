-- A run's scores were a list in the order of its job's metrics. They become an object by the metrics' labels.
CREATE TABLE metric_labels (owner uuid PRIMARY KEY, labels text[] NOT NULL);
INSERT INTO metric_labels
SELECT id, ARRAY(SELECT metric ->> 'label' FROM jsonb_array_elements(metrics) WITH ORDINALITY m(metric, place) ORDER BY place)
FROM (
  SELECT id, pins #> '{profile,metrics}' AS metrics FROM "EvaluationJob"
  UNION ALL SELECT id, header #> '{pins,profile,metrics}' FROM "ImportedBaseline"
) owners;
ANALYZE metric_labels;

CREATE FUNCTION scores_by_label(owner_id uuid, results jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
  names text[] := (SELECT labels FROM metric_labels WHERE owner = owner_id);
  scores jsonb := '{}';
  score jsonb;
BEGIN
  FOR place IN 1..least(cardinality(names), jsonb_array_length(results)) LOOP
    score := results -> (place - 1);
    IF score -> 'detail' = 'null' THEN score := score - 'detail'; END IF;
    scores := scores || jsonb_build_object(names[place], score);
  END LOOP;
  RETURN scores;
END $$;

-- A change of type writes each table anew, where an UPDATE would leave it twice as large.
ALTER TABLE "Run" ALTER COLUMN results TYPE jsonb USING scores_by_label("jobId", results), ADD COLUMN transcript text;
ALTER TABLE "Run" RENAME COLUMN results TO scores;
ALTER TABLE "ImportedRun" ALTER COLUMN results TYPE jsonb USING scores_by_label("baselineId", results);
ALTER TABLE "ImportedRun" RENAME COLUMN results TO scores;

-- In an answer that waits for its judges, null stood for a score that was still to come.
UPDATE "UngradedRun" SET run = (run::jsonb - 'results' || jsonb_build_object('scores', (
  SELECT coalesce(jsonb_object_agg(key, value), '{}')
  FROM jsonb_each(scores_by_label("jobId", run::jsonb -> 'results')) WHERE value <> 'null')))::text;

DROP FUNCTION scores_by_label;
DROP TABLE metric_labels;
ANALYZE "Run", "ImportedRun";

ALTER TABLE "Lane" RENAME COLUMN turn TO epoch;
