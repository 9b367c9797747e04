# Table 7, without S(q, r): the score is the VLM's confidence alone.
extends: ../paper.yaml
nodes:
  score: {vlm_weight: 1.0}
