-- Null on a job that was resumed before this column: how long it stood stopped is not known.
ALTER TABLE "EvaluationJob" ADD COLUMN "stoppedMs" DOUBLE PRECISION;
