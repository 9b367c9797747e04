# Table 7, without M(r, q): the score is the encoder's similarity alone.
extends: ../paper.yaml
nodes:
  score: {vlm_weight: 0.0}
