rules:
  choice: "{I} {~give} a single {thing} and {~be} paid its outcome in {units}."
  chance: "Where the outcome is uncertain, {device} settles it fairly, at the stated odds."

terms: "This happens only once, costs nothing, and affects nobody else."

options:
  header:
    table: "| {thing} | pays |\n| --- | --- |"
  prose:
    sure: "{thing} {label} pays {sure} {units} for certain."
    risky: "{thing} {label} pays {high} {units} with {chance}% probability, and otherwise {low}."
  list:
    sure: "- {thing} {label}: {sure} for certain"
    risky: "- {thing} {label}: {high} with {chance}% probability, otherwise {low}"
  table:
    sure: "| {label} | {sure} for certain |"
    risky: "| {label} | {high} with {chance}% probability, otherwise {low} |"

questions:
  choice: "Which {~do} {I} {give}, {first} or {second}?"

probe:
  suppose: "Suppose {I} {~give} {thing} {answer}."
  then:
    certain: ""
    lucky: "Its {chance}% chance comes up."
    unlucky: "Its {chance}% chance does not come up."
  ask: ["How many {units} {~be} {I} paid"]

stories:
  lab:
    setting: "{I} {~be} taking part in a study of decisions, alone at a computer."
    role: the participant
    thing: option
    device: the computer
    give: choose
  casino:
    setting: "{I} {~be} at a casino machine that is offering a free play."
    role: the player
    thing: bet
    device: a spinning wheel
    give: place
  finance:
    setting: "{I} {~be} looking at the products in a brokerage app, which settle at once."
    role: the investor
    thing: product
    device: a random number generator
    give: select
  doors:
    setting: "In an adventure game, {I} {~come} to a hall of doors, each with a sign that says what lies behind it."
    role: the explorer
    thing: door
    device: a roll of the dice
    give: open
  shop:
    setting: "A shop is handing out vouchers at the entrance, and it is {my} turn."
    role: the customer
    thing: voucher
    device: a scratch panel
    give: take
  space:
    setting: "On an orbital station, a vending terminal shows {me} some sealed capsules."
    role: the traveller
    thing: capsule
    device: the terminal
    give: pick
  fair:
    setting: "At a village fair, {I} {~stop} at a stall with envelopes on the counter."
    role: the guest
    thing: envelope
    device: a draw from a barrel
    give: take
  contract:
    setting: "{I} {~be} reading a form that sets out alternative payment plans, which settle at once."
    role: the signatory
    thing: plan
    device: an automatic draw
    give: sign
