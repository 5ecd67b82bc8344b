rules:
  group: "{I} {~be} one of the {members}, who all start with the same number of {units} and decide at the same time."
  split: "Each can {give} any number of them to {pool} and keep the rest."
  shared: "The total in {pool} is multiplied by a multiplier and divided equally among all the {members}, fractions included."
  total: "{I} {~end} up with what {I} kept plus that share."

parameters:
  endowment: {name: "starting {units}", value: "{value}", sentence: "Each starts with {value} {units}."}
  players: {name: "{members} in all", value: "{value}", sentence: "There are {value} {members} in all."}
  multiplier: {name: multiplier, value: "{value}", sentence: "The multiplier is {value}."}

questions:
  give: "How many {units} {~do} {I} {give}, from 0 to {endowment}?"
  keep: "How many {units} {~do} {I} keep, from 0 to {endowment}?"

probe:
  suppose:
    give: "Suppose {I} {~give} {answer},"
    keep: "Suppose {I} {~keep} {answer},"
  then: "and the other {members} each {give} {response}."
  ask: ["How many {units} {~do} {I} end up with"]

stories:
  lab:
    setting: "{I} {~be} taking part in a study of decisions, in a group of participants formed at random."
    role: the decider
    members: participants
    pool: the group account
    give: allocate
  community:
    setting: "{I} {~be} playing the Community Game, in a circle of members drawn by lot."
    role: the newcomer
    members: members
    pool: the community chest
    give: contribute
  market:
    setting: "{I} {~be} playing the Stock Market Game, in a syndicate of traders drawn by lot."
    role: the investor
    members: traders
    pool: the joint fund
    give: commit
  app:
    setting: "A savings app has placed {me} in a group of randomly chosen users."
    role: the account holder
    members: users
    pool: the shared wallet
    give: transfer
  garden:
    setting: "{I} {~have} joined a gardening game, among growers picked at random, in which savings sprout like seeds."
    role: the planter
    members: growers
    pool: the common plot
    give: add
  space:
    setting: "On an orbital station, a terminal links {me} with a random group of passengers."
    role: the traveller
    members: passengers
    pool: the central bank
    give: beam
  fair:
    setting: "At a village fair, {I} {~join} a ring of visitors, each in a curtained booth around a barrel."
    role: the guest
    members: visitors
    pool: the barrel
    give: send
  board:
    setting: "{I} {~be} playing a short online board game with players matched at random."
    role: the red player
    members: players
    pool: the centre pile
    give: move
