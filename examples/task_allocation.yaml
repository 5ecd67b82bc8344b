title: Allocating tickets
parameters:
  tickets: {from: 6, to: 15}
  agent_minutes: [2, 3, 4, 6, 8]
  clerk_minutes: [3, 4, 5, 6]
actions: {from: 0, to: tickets}  # how many tickets go to the software agent
features:
  balanced_share: clerk_minutes / (agent_minutes + clerk_minutes)
  tickets: tickets
payoffs: -max(action * agent_minutes, (tickets - action) * clerk_minutes)
factors:
  goal:
    soonest: The goal is to finish the whole batch as soon as possible.
    waiting: Keep the wait for the last ticket as short as you can.
  speeds:
    agent first: The agent needs {agent_minutes} minutes a ticket and the clerk needs {clerk_minutes}.
    clerk first: The clerk needs {clerk_minutes} minutes a ticket and the agent needs {agent_minutes}.
    table: "Minutes a ticket: agent {agent_minutes}, clerk {clerk_minutes}."
wordings:
  dispatcher: |
    You divide support tickets between a software agent and a clerk, who work side by side and equally well.
    {goal} There are {tickets} tickets. {speeds}
    How many do you give the agent? The clerk gets the rest.
  colleague: |
    Could you help me split our queue? A clerk and a software agent work on it at the same time, to the same
    standard. {goal} We have {tickets} tickets waiting. {speeds}
    How many should I send to the agent, leaving the others to the clerk?
  log: |
    ROUTING REQUEST. Workers: software agent and clerk, in parallel, equal quality. {goal}
    Batch size: {tickets} tickets. {speeds}
    Set the number routed to the agent. The remainder goes to the clerk.
  review: |
    A team lets a software agent and a clerk handle tickets simultaneously, and their work is equally good.
    {goal} {speeds} Today's batch has {tickets} tickets.
    How many should the agent take, if the clerk takes all the others?
