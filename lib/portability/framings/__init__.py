"""Words: framings of a game, the prompts that they give, and the check that those are equivalent."""
