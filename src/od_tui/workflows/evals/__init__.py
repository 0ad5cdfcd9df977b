"""Run the cases of a plugin's `evals/evals.json`, and add new ones from rated runs."""
