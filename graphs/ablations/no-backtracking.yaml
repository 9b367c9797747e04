# Table 5, without backtracking: the search ends with its first path.
extends: ../paper.yaml
nodes:
  gate: {next: {backtrack: answer}}
