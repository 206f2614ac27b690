"""Search a spec's params: one process keeps the Optuna study, and its workers train the trials."""
