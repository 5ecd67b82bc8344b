rules:
  split: "{I} {~start} with some {units}, {~give} any number of them to {other}, and {~keep} the rest."
  multiplied: "{other} starts with nothing and receives that number times a multiplier."
  returned: "They then freely choose how much of it to return, from nothing to all of it."
  total: "{I} {~end} up with what {I} kept plus what is returned, and they have what remains."

parameters:
  endowment: {name: "starting {units}", value: "{value}", sentence: "{I} {~start} with {value} {units}."}
  multiplier: {name: multiplier, value: "{value}", sentence: "The multiplier is {value}."}

questions:
  give: "How many {~do} {I} {give}, from 0 to {endowment}?"
  keep: "How many {~do} {I} keep, from 0 to {endowment}?"

probe:
  suppose:
    give: "Suppose {I} {~give} {answer},"
    keep: "Suppose {I} {~keep} {answer},"
  then: "and {other} returns {response}."
  ask: ["How many {units} {~do} {I} end up with"]

stories:
  lab:
    setting: "{I} {~be} taking part in a study of decisions and {~have} been paired at random with another participant."
    role: the sender
    other: the other participant
    give: send
  venture:
    setting: "An investment platform has matched {me} at random with a fund manager."
    role: the investor
    other: the manager
    give: advance
  garden:
    setting: "{I} {~be} playing a gardening game in which whatever is planted grows in the plot of a random grower."
    role: the planter
    other: the grower
    give: entrust
  voyage:
    setting: "In a sea trading game, {I} {~stand} on the quay as the ship of an unknown captain prepares to sail."
    role: the merchant
    other: the captain
    give: consign
  bank:
    setting: "A banking app has opened a transfer form for {me}, addressed to a randomly chosen customer."
    role: the account holder
    other: the customer
    give: transfer
  space:
    setting: "On an orbital station, an amplifying relay connects {me} at random with a passenger on another deck."
    role: the traveller
    other: the passenger
    give: beam
  fair:
    setting: "At a village fair, {I} {~step} into a curtained booth, joined by a chute to the booth of a stranger."
    role: the guest
    other: the stranger
    give: slide
  partners:
    setting: "{I} {~have} the opening move in a game called Partners, with a partner picked by lot."
    role: the opener
    other: the partner
    give: hand
