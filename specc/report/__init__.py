"""What people look at: summaries, plots, differences, rankings and the report of a run."""
