rules:
  guess: "{I} {~be} one of the {members}, each of whom secretly picks a whole number, no higher than a limit."
  target: "{target} is a set percentage of the average of all the numbers picked."
  winner: "Whoever is closest to {target} wins a prize in {units}, and the rest get nothing."
  tie: "If several are equally close, they share the prize equally."

parameters:
  players: {name: "{members} in all", value: "{value}", sentence: "There are {value} {members} in all."}
  prize: {name: prize, value: "{value}", sentence: "The prize is {value} {units}."}
  percent: {name: percentage, value: "{value}%", sentence: "The percentage is {value}%."}
  limit: {name: limit, value: "{value}", sentence: "The limit is {value}."}

questions:
  guess: "What {~do} {I} {give}, from 0 to {limit}?"

probe:
  suppose: "Suppose {I} {~give} {answer},"
  then: "and the other {members} each {give} {response}."
  ask: ["How many {units} {~do} {I} win"]

stories:
  lab:
    setting: "{I} {~be} taking part in a study of decisions, in a group of participants formed at random."
    role: the decider
    members: participants
    target: the target
    give: choose
  newspaper:
    setting: "{I} {~be} filling in the coupon for a newspaper puzzle, as are some other readers."
    role: the entrant
    members: readers
    target: the winning figure
    give: enter
  market:
    setting: "{I} {~be} playing a trading game in which traders quote a price for an imaginary share."
    role: the dealer
    members: traders
    target: the closing price
    give: quote
  radio:
    setting: "{I} {~be} playing a radio game in which operators set their dials to find a signal."
    role: the listener
    members: operators
    target: the signal
    give: dial
  app:
    setting: "A puzzle app has placed {me} in a lobby of randomly chosen players."
    role: the solver
    members: players
    target: the magic number
    give: type
  space:
    setting: "On an orbital station, a terminal invites {me} to a plotting contest among random passengers."
    role: the traveller
    members: passengers
    target: the docking point
    give: plot
  fair:
    setting: "At a village fair, {I} {~join} some other visitors at a stall where cards go into a closed box."
    role: the guest
    members: visitors
    target: the lucky number
    give: write
  forecast:
    setting: "{I} {~have} entered a forecasting exercise about an index that depends only on the forecasts."
    role: the analyst
    members: forecasters
    target: the index
    give: forecast
