# Table 6: eight clusters.
extends: ../paper.yaml
nodes:
  cluster: {k: 8}
