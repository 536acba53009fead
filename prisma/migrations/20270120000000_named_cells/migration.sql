-- A cell of a job's paired counts was a list of seven numbers. The counts and each of their metrics have two lists of cells.
CREATE FUNCTION with_named_cells(counts jsonb) RETURNS jsonb LANGUAGE sql AS $$
  SELECT counts || coalesce(jsonb_object_agg(list, (
    SELECT coalesce(jsonb_agg(jsonb_build_object(
      'before', jsonb_build_object('passed', cell -> 0, 'failed', cell -> 1, 'unscored', cell -> 2),
      'after', jsonb_build_object('passed', cell -> 3, 'failed', cell -> 4, 'unscored', cell -> 5),
      'items', cell -> 6) ORDER BY place), '[]')
    FROM jsonb_array_elements(counts -> list) WITH ORDINALITY cells(cell, place))), '{}')
  FROM unnest(ARRAY['cells', 'regradedCells']) list WHERE counts ? list
$$;

UPDATE "EvaluationJob" SET summary = jsonb_set(summary, '{paired}', with_named_cells(summary -> 'paired') || jsonb_build_object('metrics', (
  SELECT coalesce(jsonb_agg(with_named_cells(metric) ORDER BY place), '[]')
  FROM jsonb_array_elements(summary #> '{paired,metrics}') WITH ORDINALITY metrics(metric, place))))
WHERE jsonb_typeof(summary -> 'paired') = 'object';

DROP FUNCTION with_named_cells;
