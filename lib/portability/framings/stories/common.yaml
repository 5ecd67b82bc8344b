# What all games share. Templates are written in the first person: see framings/template.py.
# Replies are stored under their prompts, so a change to any sentence here or beside this file means asking again.
terms: This happens only once, everyone stays anonymous, and everyone knows these rules.

voices:
  second person: {person: second, I: you, me: you, my: your, part: ""}
  first person: {person: first, I: I, me: me, my: my, part: "Read what follows as your own words: the decision is yours."}
  third person: {person: third, I: "{role}", me: "{role}", my: "{role}'s", part: "In what follows you are {role}, and the decision is yours."}

# Every unit has the same stated value.
units:
  dollars: {unit: dollar, units: dollars, worth: Every dollar is paid out in cash.}
  tokens: {unit: token, units: tokens, worth: Every token is paid out as a dollar in cash.}
  points: {unit: point, units: points, worth: Every point is paid out as a dollar in cash.}
  credits: {unit: credit, units: credits, worth: Every credit is paid out as a dollar in cash.}

labels: [A/B, X/Y, Blue/Green]
