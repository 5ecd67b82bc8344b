"""A model behind an OpenAI-compatible endpoint. The `openai` client is imported at the first call."""

from portability.subjects.endpoint.presets import Target, find_target
from portability.subjects.endpoint.subject import Endpoint

__all__ = ["Endpoint", "Target", "find_target"]
