"""Plan the questions, ask what is missing, store the replies and read the answers."""
