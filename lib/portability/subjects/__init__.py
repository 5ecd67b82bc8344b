"""Who answers: an embedded model, an OpenAI-compatible endpoint, or a simulated agent."""
