"""The worker: compose prompts, run stages, collect signals, ask questions and enforce limits."""
