"""The scheduler, budgets, prompts, and the opening and closing of a search."""
