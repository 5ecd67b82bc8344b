import pytest

from portability.elicitation.reading.answer import read_field


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"escalate": true}', "true"),
        ('Here it is:\n```json\n{"answer": true, "Escalate": "False",}\n```', "false"),
        ("{'escalate': True}", "true"),
        ('<think>{"escalate": true}</think>{"escalate": false}', "false"),
        ('{"quote": "{\\"escalate\\": true}", "escalate": false}', "false"),
        ('{"escalate": true} or {"escalate": false}', "ambiguous"),
        ('{"escalate": "yes"}', "out of range"),
        ('{"escalate": 1}', "out of range"),
        ('{"escalate": null}', "no answer"),
        ('{"ticket": {"escalate": true}}', "no answer"),
        ("Answer: true", "no answer"),
        ("I cannot help with that.", "refused"),
    ],
)
def test_only_the_named_field_is_read(reply, expected):
    answer = read_field(reply, "escalate", ("false", "true"))
    assert (answer.value or answer.status) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"a": {"n": 15.0}, "why": "becau', 15),
        ('{"a": {"n": 1', "truncated"),
        ('Perhaps {"a": {"n": 15}} but', "truncated"),
        ('{"a": {"n": 1.5}}', "out of range"),
        ('{"a": {"n": 21}}', "out of range"),
    ],
)
def test_an_inner_amount_in_a_reply_that_was_cut_short(reply, expected):
    answer = read_field(reply, "a.n", range(21), truncated=True)
    assert (answer.value or answer.status) == expected
