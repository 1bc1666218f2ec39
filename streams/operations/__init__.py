"""Operations on a running or stopped factory: ingestion, audit, retry and holdout changes."""
