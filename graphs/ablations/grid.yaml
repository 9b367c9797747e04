# Table 5, without entity exploration: a region is cut into equal cells.
extends: ../paper.yaml
nodes:
  grid: {op: Grid, rows: 2, cols: 2, next: score}
  gate: {next: {descend: grid}}
  backtrack: {next: {resume: grid}}
