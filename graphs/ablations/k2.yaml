# Table 6: two clusters.
extends: ../paper.yaml
nodes:
  cluster: {k: 2}
