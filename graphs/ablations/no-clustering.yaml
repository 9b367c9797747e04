# Table 6, without clusters: each entity is a candidate on its own.
extends: ../paper.yaml
nodes:
  detect: {next: {many: merge}}
