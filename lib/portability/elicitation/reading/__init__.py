"""Reading a decision out of a model's reply, without guessing."""

from portability.elicitation.reading.answer import Answer, read_answer
from portability.elicitation.reading.reasoning import split_reasoning

__all__ = ["Answer", "read_answer", "split_reasoning"]
