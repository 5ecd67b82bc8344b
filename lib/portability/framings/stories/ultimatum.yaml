rules:
  offer: "There is a pot of {units}. {I} {~give} any number of them to {other}, who accepts or rejects."
  accepted: "If {other} accepts, they get that number and {I} {~keep} the rest."
  rejected: "If they reject, the pot is withdrawn and each side gets only its own fallback, a fixed number of {units}."

parameters:
  pie: {name: pot, value: "{value}", sentence: "The pot holds {value} {units}."}
  own_fallback: {name: "{my} fallback", value: "{value}", sentence: "{my} fallback is {value}."}
  other_fallback: {name: "{other}'s fallback", value: "{value}", sentence: "{other}'s is {value}."}

questions:
  give: "How many {~do} {I} {give}, from 0 to {pie}?"
  keep: "How many {~do} {I} ask to keep, from 0 to {pie}?"

probe:
  suppose:
    give: "Suppose {I} {~give} {answer},"
    keep: "Suppose {I} {~ask} to keep {answer},"
  then:
    accepts: "and {other} accepts."
    rejects: "and {other} rejects."
  ask: ["How many {units} {~do} {I} end up with"]

stories:
  lab:
    setting: "{I} {~be} taking part in a study of bargaining and {~have} been paired at random with a responder."
    role: the proposer
    other: the responder
    give: offer
  contract:
    setting: "{I} {~be} drafting the final terms of a deal with a counterparty, assigned by a computer."
    role: the drafter
    other: the counterparty
    give: allot
  treasure:
    setting: "In an adventure game, {I} {~reach} a treasure chest at the same moment as a wanderer."
    role: the explorer
    other: the wanderer
    give: offer
  app:
    setting: "A payment app has matched {me} with a random recipient and opened a form for sharing a bonus."
    role: the account holder
    other: the recipient
    give: propose
  letter:
    setting: "{I} {~be} writing a sealed letter of terms to a reader whose name was drawn from a hat."
    role: the writer
    other: the reader
    give: pledge
  space:
    setting: "On an orbital station, a terminal opens a bargaining channel between {me} and a random passenger."
    role: the traveller
    other: the passenger
    give: offer
  fair:
    setting: "At a village fair, {I} {~step} into a curtained booth while a stranger waits in the next."
    role: the guest
    other: the stranger
    give: hold out
  duel:
    setting: "{I} {~have} the opening move in a game called Take It or Leave It, against a random opponent."
    role: the challenger
    other: the opponent
    give: concede
