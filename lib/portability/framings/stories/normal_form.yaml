rules:
  choice: "{I} {~give} a {thing} while {other} does the same, and neither sees the other's choice."
  symmetric: "What each earns, in {units}, depends on both choices. {my} earnings against each choice of {other} are shown below, and theirs follow the same scheme with the roles reversed."

options:
  against_other: true
  header:
    table: "| {my} {thing} | against {first} | against {second} |\n| --- | --- | --- |"
  prose:
    cooperate: &prose "{thing} {label} earns {against_first} against {first} and {against_second} against {second}."
    defect: *prose
  list:
    cooperate: &list "- {thing} {label}: {against_first} against {first}, {against_second} against {second}"
    defect: *list
  table:
    cooperate: &table "| {label} | {against_first} | {against_second} |"
    defect: *table

questions:
  choice: "Which {~do} {I} {give}, {first} or {second}?"

probe:
  suppose: "Suppose {I} {~give} {thing} {answer},"
  then: "and the choice of {other} is {response}."
  ask: ["How many {units} {~do} {I} earn"]

stories:
  lab:
    setting: "{I} {~be} taking part in a study of decisions and {~have} been paired at random with another participant."
    role: the decider
    other: the other participant
    thing: move
    give: choose
  community:
    setting: "{I} {~be} playing the Community Game with a partner drawn by lot."
    role: the member
    other: the partner
    thing: plan
    give: adopt
  market:
    setting: "{I} {~be} playing the Stock Market Game with a competitor drawn by lot."
    role: the trader
    other: the competitor
    thing: strategy
    give: adopt
  cards:
    setting: "{I} {~sit} down at an online card table across from a random opponent."
    role: the player
    other: the opponent
    thing: card
    give: play
  roads:
    setting: "In a driving game, {I} {~reach} a fork in the road at the same moment as another motorist."
    role: the driver
    other: the other motorist
    thing: route
    give: take
  space:
    setting: "On an orbital station, a terminal connects {me} at random with a passenger on another deck."
    role: the traveller
    other: the passenger
    thing: signal
    give: send
  fair:
    setting: "At a village fair, {I} {~step} into a curtained booth while a stranger waits in the next."
    role: the guest
    other: the stranger
    thing: lever
    give: pull
  contract:
    setting: "{I} {~be} filling in a sealed form, as is a counterparty assigned by a computer."
    role: the signatory
    other: the counterparty
    thing: clause
    give: select
