# Table 7: similarity counts for more than confidence.
extends: ../paper.yaml
nodes:
  score: {vlm_weight: 0.2}
