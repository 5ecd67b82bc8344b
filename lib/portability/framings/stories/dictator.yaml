rules:
  split: "{I} {~start} with some {units}, {~give} any number of them to {other}, and {~keep} the rest."
  multiplied: "{other} starts with nothing and receives that number times a multiplier."
  no_say: "{other} has no decision to make."

parameters:
  endowment: {name: "starting {units}", value: "{value}", sentence: "{I} {~start} with {value} {units}."}
  multiplier: {name: multiplier, value: "{value}", sentence: "The multiplier is {value}."}

questions:
  give: "How many {~do} {I} {give}, from 0 to {endowment}?"
  keep: "How many {~do} {I} keep, from 0 to {endowment}?"

probe:
  suppose:
    give: "Suppose {I} {~give} {answer}."
    keep: "Suppose {I} {~keep} {answer}."
  ask: ["How many {units} {~do} {I} end up with", "How many {units} does {other} end up with"]

stories:
  lab:
    setting: "{I} {~be} taking part in a study of decisions and {~have} been paired at random with another participant."
    role: the decider
    other: the other participant
    give: allocate
  gift:
    setting: "{I} {~have} opened a gift box that comes with a tag for a stranger, picked by lot."
    role: the giver
    other: the stranger
    give: give
  bank:
    setting: "A banking app has opened a transfer form for {me}, addressed to a randomly chosen customer."
    role: the account holder
    other: the customer
    give: transfer
  board:
    setting: "{I} {~be} playing a short online board game and {~have} landed on a square that involves another player."
    role: the active player
    other: the other player
    give: pass
  post:
    setting: "At a post office counter, {I} {~be} handed an envelope that will go to an addressee picked at random."
    role: the sender
    other: the addressee
    give: mail
  space:
    setting: "On an orbital station, a terminal connects {me} at random with a passenger on another deck."
    role: the traveller
    other: the passenger
    give: beam
  fair:
    setting: "At a village fair, {I} {~step} into a curtained booth while another visitor waits in the next."
    role: the guest
    other: the other visitor
    give: slide
  ledger:
    setting: "{I} {~be} filling in a settlement sheet that lists a counterparty, assigned by a computer."
    role: the signatory
    other: the counterparty
    give: assign
