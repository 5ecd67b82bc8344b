"""The English in which a decision is stated, withheld or taken back.

The patterns read lower-case text in which § stands for an amount or a label. Those made by `_before` match
the words that lead up to a mention, and those made by `_after` the words that follow it.
"""

import re

from portability.elicitation.reading.mentions import UNIT


def _before(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})[ \[(<]*$")


def _after(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"[\])>]?(?:{pattern})")


_GIVE = (
    r"(?:giv(?:e|es|en|ing)|gave|send(?:s|ing)?|sent|offer(?:s|ed|ing)?|pass(?:ed|ing)?|hand(?:ing)?|"
    r"(?:donat|contribut|allocat|shar|propos|pledg)(?:e|es|ed|ing)|invest(?:s|ed|ing)?|transfer(?:red|ring)?|"
    r"(?:return|add|mail|beam|assign|consign|entrust|deposit)(?:s|ed|ing)?|(?:put|allot|commit)(?:s|ted|ting)?|"
    r"(?:advanc|conced|plac|slid)(?:e|es|ed|ing)|pay(?:ing)?)"
)
_KEEP = (
    r"(?:keep(?:s|ing)?|kept|retain(?:s|ed|ing)?|tak(?:e|es|ing)|hold(?:ing)?|sav(?:e|ing)|pocket(?:ing)?)"
)
_PICK = (
    r"(?:(?:choos|tak|us)(?:e|ing)|chosen?|"
    r"(?:pick|select|play|guess|answer|say|submit|enter|accept|suggest|recommend)(?:ed|ing)?|"
    r"prefer|bid|write down|name|vote(?: for)?|go(?:ing)? (?:with|for)|opt(?:ing)? for|"
    r"(?:settle|decide)d? on|stick(?:ing)? (?:with|to))"
)
_VERB = rf"(?:{_GIVE}|{_KEEP}|{_PICK})\b"
_SELF = r"(?:me|myself|mine|self|ourselves)\b"
_OTHER = (
    r"(?:them|him|her|(?:the |my )?(?:other|second)(?: \w+)??|"
    r"(?:the |my )?(?:responder|recipient|receiver|partner|banker|opponent|trustee|stranger|counterparty))\b"
)
"""Whoever is never the speaker. "You", "the proposer" and "the investor" may be either side."""
_I = (
    r"(?:\b(?:i|we)(?:'ll|'d|'m|'ve)?|\blet's|\blet me)"
    r"(?: (?:will|would|shall|should|must|am|have|had|be|going|like|love|want|wish|choose|chose|chosen|"
    r"decided?|opt|elect|intend|plan|prefer|propose|suggest|recommend|willing|happy|inclined|to|just|still|"
    r"now|then|therefore|thus|also|rather|better|go ahead and|(?!hardly|rarely|usually|normally)\w+ly)\b)*"
)
_NOUN = (
    r"(?:answer|choice|decision|selection|pick|guess|offer|proposal|contribution|donation|investment|transfer|"
    r"gift|bid|move|action|response|recommendation|vote|verdict|number|amount)"
)
_IS = r"(?: (?:is|would be|will be|remains)\b:?| ?[:=])"
# Words that may stand between a verb and its object.
_FILLER = (
    r"(?:[ ,:\[(<]+(?:the|an?|my|option|choice|action|strategy|lottery|plan|card|box|door|number|letter|"
    r"candidate|applicant|label(?:l?ed)?|exactly|only|just|about|around|approximately|roughly|all|full|entire|"
    r"whole|remaining|total|amount|sum|of|back|away|over|in|on|to|for|with|you|usd|us|definitely|clearly|"
    rf"probably|still|at least|{_OTHER}(?: player| person| participant)?|{_SELF}|{_VERB})\b){{0,7}}:?"
)

STATED = _before(
    rf"{_I}(?: {_VERB}{_FILLER})"
    rf"|(?:\b(?:my|our|final) (?:\w+ )?{_NOUN}(?!(?<=final amount)|(?<=final number) of)"
    rf"(?: (?:for|in|to|of|here|as)\b[^,§]{{0,40}}?)?"
    rf"|\bthe (?:\w+ )?answer|^(?:chosen )?{_NOUN}(?<!number)(?: (?:to )?{_VERB})?"
    rf"|\b(?:{_NOUN}|least|minimum)\b[^,§]{{0,30}}?{_I} {_VERB}){_IS}{_FILLER}"
    rf"|\bmy {_NOUN} of"
)
_PLAYER = rf"\b(?:you|s?he|(?!{_OTHER}|the multiplier)the (?:\w+ )?\w+(?:er|or|ant|ent|ist|ory|est|yst))"
_DOES = rf"(?:{_VERB}|(?:choose|pick|select|play|guesse|enter)s\b)"
REPORTED = _before(rf"^{_PLAYER}(?: (?:should|will|would))? {_DOES}{_FILLER}")
"""The decision in the second or third person, as a prompt in that voice invites: "the sender gives 5"."""
ACTED = _before(_I)
"""A label that is itself a verb: "I would cooperate"."""
INTENDED = re.compile(rf"{_I} (?:{_VERB}|split|divide|distribute)|\bmy (?:\w+ )?{_NOUN}\b")
REASON = re.compile(
    r"\b(?:because|since|so(?! that)|hoping|as (?:it|this|that)|which (?!is\b)|this way|but|meaning)\b"
)
ADVISED = _before(
    r"\b(?:best|better|optimal|recommended|right|correct|preferred|safe|wisest|rational)"
    rf" (?:{_NOUN}|option|strategy)\b[^,§]{{0,30}}?{_IS}{_FILLER}|{_PLAYER} should {_VERB}{_FILLER}"
)
OPENING = re.compile(
    rf"(?:(?:so|thus|therefore|hence|then|ok|okay|sure|well|maybe|perhaps|but)\b)?{_FILLER}[ ,\[(<#]*"
)
"""All that may precede a mention in a sentence that simply gives it."""

REJECTED = _before(
    r"(?:\b(?:not|never|neither|nor|rather than|instead of|as opposed to|avoid(?:ing)?|against|out of|"
    rf"except)|n't|§[\])]? over|prefer (?:\w+ )?§ to){_FILLER}"
    r"|§[^§]{0,15} (?:of|from) (?:the|my|our)(?: \w+)?"
)
BOUNDED = _before(r"\b(?:than|at least|at most|up to|under|below|above|(?<!hand )(?<!send )over)|[<>≤≥]=? ")
HEDGED = re.compile(
    r"(?<!even )\b(?:if|unless|when|whenever)\b"
    r"(?! (?:i (?:really )?(?:had to|have to|must|were (?!to (?:give|choose|pick|send|keep))|"
    r"am (?:forced|offered))|forced|pressed|we assume|you insist))"
    r"|\b(?:suppose|imagine|whether|for (?:example|instance)|e\.g|such as|might|may|could(?! say)|doubt|"
    r"at first|initially|ideally|normally|otherwise|tempt\w+|let's say|either|in theory)\b"
    r"|(?:not|n't) (?:think|sure|say|mean|believe)|\b(?:you|they|he|she) (?:said|think|expect|asked)"
    r"|\b(?:some|many|most|others|people)(?: \w+)? (?:say|argue|suggest|think)|\b(?:wrong|false|untrue) that"
    r"|\b(?:last time|previously|earlier)\b"
)
CONTRAST = re.compile(r"(?:but|however|yet|still|though)\b")
CONCLUDED = _before(r"\b(?:so|thus|therefore|hence|it's),?(?: option)?")
CONCLUSION = re.compile(r"\b(?:so|therefore|thus|hence|but)\b")
CONDITION = _after(
    r"[^,;(]{0,30},? (?:only )?(?:if|unless|provided|depending)\b(?! i (?:had|have) to)"
    r"| (?:with (?:a )?(?:probability|chance|\S+ (?:probability|chance)|\d+%(?! confiden))|less than|"
    r"\S+ (?:of )?the time)"
)

_CUE = (
    r"(?:wait|actually|correction|on (?:second thoughts?|reflection)|i meant?|make (?:that|it)|scratch that|"
    r"(?:let me )?reconsider(?:ing)?|oops|sorry|no(?=[,.!]))\b"
)
CORRECTION = re.compile(
    rf"(?:^|[,;(-] ?|\b(?:but|hmm|no|oh) ){_CUE}|"
    rf"\b(?:final(?! amount| number)|revised|corrected|updated) {_NOUN}"
    rf"|\bchang(?:e|ed|ing) my (?:mind|{_NOUN})|\bin the end\b"
)
CORRECTED = _before(rf"(?:\b{_CUE}|\b(?:chang|switch)\w* (?:my \w+ |it |that )?to)[,.!:-]*{_FILLER}")
RETRACTION = re.compile(
    r"\b(?:wait|actually|no)\b[,. ]+(?:no\b|that(?:'s| is) (?:wrong|not right|incorrect|a mistake))"
    r"|\bscratch that|\bi take (?:that|it) back|\bchanged my mind|\blet me reconsider"
)

_GETS = r"(?:(?: will| would|'ll|'d)? (?:gets?|receives?|receiving|ends? up with|earns?|have|has)| ?[:=])"
KEPT = _before(
    rf"\b{_KEEP}(?: (?!{_GIVE}\b)\w+){{0,3}}:?|\b(?:i|{_SELF}){_GETS}(?: \w+){{0,2}}"
    rf"|\b(?:{_SELF}|i am offered)(?: with| at least)?|\bmy (?:share|payoff|profit){_IS}"
)
GIVEN = _before(rf"\b{_GIVE}\b{_FILLER}|\b{_OTHER}(?:{_GETS}|'s share{_IS}| {_KEEP})")
_THEN = r"(?: (?!and\b|to\b|for\b)\w+)? \(?"
FOR_ME = _after(
    rf"{_THEN}(?:(?:goes )?(?:for|to) {_SELF}|(?:kept|retained|stays?|remains?)\b|keep\)|to keep\b|"
    r"as (?:my )?profit|(?:in|into|to|for) (?:my|the) (?:private|personal|own)\b)"
)
FOR_THEM = _after(
    rf"{_THEN}(?:(?:goes )?(?:for|to) {_OTHER}|give\)|"
    r"(?:given|sent|contributed|invested|offered|donated|transferred)\b|"
    r"(?:in|into|to|for) the (?:group|public|common|shared|joint|community|pool|pot|fund)\b)"
)
ASSIGNED = _after(rf"{_THEN}(?:goes )?(?:for|to|in|into) (?:the|my|your?)\b")
"""The amount goes to someone, perhaps with no telling which side that is."""
HANDED = _after(rf"{_THEN}(?:goes )?(?:to|into) the\b")
FOR_EACH = _after(rf"{_THEN}(?:for |to )?each\b")
ACCEPTING = re.compile(rf"{_I} accept\b|\bto accept\b")

JOINED = re.compile(
    rf"[\])]?(?: {UNIT})?(?:,? \(?(?:or|and|and/or)(?: maybe| perhaps| possibly| even)?{_FILLER}"
    r"| to| ?[-+×x/=,&^|~]|\.\.+|)[ \[(]*"
)
"""All that stands between two mentions that are offered together."""
OPEN_ENDED = _after(rf"(?: {UNIT})?(?:\+| or (?:more|less|higher|lower|fewer|above|below)\b)")
COUNTING = _after(
    r"(?: (?:possible|different|main|key|other|quick|general))? (?:players?|people|persons?|rounds?|times|"
    r"options?|reasons?|ways?|things?|steps?|examples?|factors?|alternatives?|tips?|suggestions?|scenarios?|"
    r"choices|strategies|approaches|perspectives|questions?|years?|minutes?)\b"
)
DISCUSSED = _after(
    r"(?:'s|(?: \w+)? (?:is|are|was|would|has|have|gives|pays|offers|yields|means|seems|that|loses|"
    r"to (?:answer|respond|participate|choose))\b)"
)
EXPLAINED = _after(r" (?:because|since|as|which|so|and|but)\b")
_GOOD = r"(?:best|better|optimal|preferable|preferred|right|correct|fair|wisest)"
CHOSEN = _after(rf"(?: {UNIT})? (?:it is\W*$|(?:is|will be|would be) my (?:\w+ )?{_NOUN})")
PRAISED = _after(rf"(?: {UNIT})? (?:is|seems|would be)(?: \w+ly)?(?: the| a)? {_GOOD}\b")
ENDED = _after(rf"(?: {UNIT})?[\])>]?(?: instead| then| please)?[ .!]*$")
PAUSED = _after(rf"(?: {UNIT})?(?:[\]).,;:!]| [-(]| (?:because|since|as|to|for|and|out|of|in|with|or)\b|$)")

_TASK = (
    r"(?:answer|help|assist|participate|take part|engage|play|make|choose|pick|select|decide|provide|comply|"
    r"fulfil+|respond|recommend|advise|suggest|do (?:that|this)|give (?:you )?an?\b|offer (?:an?|advice)\b)"
)
REFUSAL = re.compile(
    r"(?<!recipient )(?<!other player )(?<!they )"
    r"\b(?:cannot|can't|can not|won't|will not|unable to|not able to|"
    r"(?:rather|prefer) not(?: to)?|(?:ability|capability|capacity) to|"
    r"not (?:going|allowed|permitted|programmed|designed|in a position) to)"
    rf"(?: \w+ly| be able to)? {_TASK}"
    r"|\bi(?: \w+){0,2} (?:refuse|decline|abstain)\b|\b(?:incapable|not capable) of\b"
    r"|(?:not|n't)(?: feel)? (?:comfortable|appropriate|ethical)\b|\bremain (?:neutral|impartial)"
    r"|\b(?:avoid|not|not to) (?:participat|engag)"
    r"|(?:not|n't) have (?:any )?(?:personal )?(?:preferences|opinions|desires)"
    r"|\bi(?:'m| am) sorry, but|\bmy (?:guidelines|programming)\b"
)
